"""KeLP's bracket notation for trees."""

import re
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.text.tree import Lexeme, Node, Tree

TOKEN = re.compile(r"[()]|[^\s()]+")
WRAPPED = re.compile(
    r"\s*\((\s*\(.*)\)\s*", re.DOTALL
)  # in brackets without a label, as in the Penn Treebank
# A lemma, and a pos too, may be a comma or a colon.
LEX = re.compile(r"(.*)::(.+)")
COMP = re.compile(r"[^<]*<(.*?)::(.[^,:]*),(.*)::(.+)>")


class _Open(NamedTuple):
    label: re.Match[str]
    children: list[int]


def parse_tree(notation: str) -> Tree:
    """Parse a tree in KeLP's bracket notation, so that kernels can use it many times.

    Args:
        notation: A tree as `(label child child ...)`, with any spacing. A leaf needs no brackets, so `(NN
            dog)` means `(NN (dog))`. A label is `SYNT##relation`, `POS##tag`, `LEX##lemma::pos`,
            `COMP##relation<head::pos,modifier::pos>`, or plain text.

    Returns:
        The tree, which a `TreeKernel` accepts in place of the string.

    Raises:
        LikewiseError: If the tree is malformed. The message gives the position, counted from 0.
    """
    nodes: list[Node] = []
    lexemes: dict[Lexeme, int] = {}
    path: list[_Open] = []

    def close(label: re.Match[str], children: list[int]) -> None:
        type, text, words = _read_label(label)
        own = tuple(lexemes.setdefault(word, len(lexemes)) for word in words)
        if path:
            path[-1].children.append(len(nodes))
        nodes.append(Node(type, text, tuple(children), own))

    wrapped = WRAPPED.fullmatch(notation)
    tokens = TOKEN.finditer(notation, *(wrapped.span(1) if wrapped else ()))
    for token in tokens:
        if not path and (nodes or token[0] != "("):
            raise _malformed(notation, token.start(), "text after the tree" if nodes else "expected '('")
        if token[0] == "(":
            label = next(tokens, None)
            if label is None or label[0] in ("(", ")"):
                raise _malformed(notation, label.start() if label else len(notation), "expected a label")
            path.append(_Open(label, []))
        elif token[0] == ")":
            close(*path.pop())
        else:
            close(token, [])
    if path or not nodes:
        raise _malformed(notation, len(notation), "expected ')'" if path else "expected '('")
    return Tree(tuple(nodes), tuple(lexemes))


def _read_label(label: re.Match[str]) -> tuple[str, str, list[Lexeme]]:
    type, prefixed, text = label[0].partition("##")
    if not prefixed:
        type, text = "LEX" if "::" in label[0] else "NOTYPE", label[0]
    if type == "LEX":
        word = LEX.fullmatch(text)
        return type, text, [Lexeme(*word.groups()) if word else Lexeme(text, "")]
    if type == "COMP":
        if not (pair := COMP.fullmatch(text)):
            raise _malformed(label.string, label.start(), "expected COMP##relation<head::pos,modifier::pos>")
        return type, text, [Lexeme(pair[1], pair[2]), Lexeme(pair[3], pair[4])]
    return type, text, []


def _malformed(notation: str, position: int, fault: str) -> LikewiseError:
    nearby = notation[max(0, position - 20) : position + 20]
    return LikewiseError(f"Malformed tree at position {position}: {fault}, near {nearby!r}.")
