"""The five tree forms of a dependency parse."""

from collections import defaultdict
from typing import Literal, TypeAlias

from likewise.syntax.parse import ROOT, Parse
from likewise.syntax.tree import NO_HEAD, Lexeme, Node, Tree

Form: TypeAlias = Literal["grct", "lct", "loct", "cgrct", "clct"]


def build_tree(parse: Parse, form: Form) -> Tree:
    """The tree of the words in focus. Its lexemes are the parse's words, in order, and then NO_HEAD."""
    lexemes = (*(Lexeme(word.lemma, word.tag[:1].lower()) for word in parse.words), NO_HEAD)
    nodes: list[Node] = []

    def add(type: str, text: str, children: list[int] | None = None, words: tuple[int, ...] = ()) -> int:
        nodes.append(Node(type, text, tuple(children or ()), words))
        return len(nodes) - 1

    def subtree(w: int, left: list[int], right: list[int]) -> int:
        word = parse.words[w]
        h = len(parse.words) if word.head == ROOT else word.head

        def lex(children: list[int] | None = None) -> int:
            return add("LEX", str(lexemes[w]), children, (w,))

        def comp(children: list[int]) -> int:
            return add("COMP", f"{word.relation}<{lexemes[h]},{lexemes[w]}>", children, (h, w))

        match form:
            case "grct":
                return add("SYNT", word.relation, [*left, add("POS", word.tag, [lex()]), *right])
            case "cgrct":
                return comp([*left, add("POS", word.tag, [lex()]), *right])
            case "lct":
                return lex([*left, *right, add("POS", word.tag), add("SYNT", word.relation)])
            case "clct":
                return comp([*left, *right, add("POS", word.tag), add("SYNT", word.relation), lex()])
            case "loct":
                return lex([*left, *right])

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
