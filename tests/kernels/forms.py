"""The five tree forms of a dependency parse, built literally."""

from collections import defaultdict

from likewise.text.parse import ROOT
from likewise.text.tree import NO_HEAD, Lexeme, Node, Tree


def build_tree(parse, form):
    """The tree of the words in focus. Its lexemes are the parse's words, in order, and then NO_HEAD."""
    lexemes = (*(Lexeme(word.lemma, word.tag[:1].lower()) for word in parse.words), NO_HEAD)
    names = [str(lexeme) for lexeme in lexemes]
    nodes: list[Node] = []

    def add(type: str, text: str, children: tuple[int, ...] = (), words: tuple[int, ...] = ()) -> int:
        nodes.append(Node(type, text, children, words))
        return len(nodes) - 1

    def subtree(w: int, left: list[int], right: list[int]) -> int:
        word = parse.words[w]
        if form == "loct":
            return add("LEX", names[w], (*left, *right), (w,))
        if form in ("grct", "cgrct"):
            children = (*left, add("POS", word.tag, (add("LEX", names[w], (), (w,)),)), *right)
        else:
            children = (*left, *right, add("POS", word.tag), add("SYNT", word.relation))
        if form == "grct":
            return add("SYNT", word.relation, children)
        if form == "lct":
            return add("LEX", names[w], children, (w,))
        if form == "clct":
            children += (add("LEX", names[w], (), (w,)),)
        h = len(parse.words) if word.head == ROOT else word.head
        return add("COMP", f"{word.relation}<{names[h]},{names[w]}>", children, (h, w))

    # An argument's span may match no subtree: a word whose governor lies outside it becomes a root.
    focus = parse.focus()
    inside = set(focus)
    dependents = defaultdict(list)
    for w in focus:
        dependents[parse.words[w].head if parse.words[w].head in inside else ROOT].append(w)
    top_down = dependents[ROOT][::-1]
    for w in top_down:
        top_down += dependents[w]
    built: dict[int, int] = {}
    owners: list[int] = []
    for w in reversed(top_down):
        left, right = [built[d] for d in dependents[w] if d < w], [built[d] for d in dependents[w] if d > w]
        built[w] = subtree(w, left, right)
        owners += [w] * (len(nodes) - len(owners))
    return Tree(tuple(nodes), lexemes, tuple(owners))
