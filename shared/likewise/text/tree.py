"""Labelled trees, held flat so that no depth can overflow a stack."""

from dataclasses import dataclass
from typing import NamedTuple


class Lexeme(NamedTuple):
    lemma: str
    pos: str

    def __str__(self) -> str:
        return f"{self.lemma}::{self.pos}"


NO_HEAD = Lexeme("*", "*")


class Node(NamedTuple):
    type: str  # SYNT, POS, LEX, COMP or NOTYPE
    text: str
    children: tuple[int, ...] = ()
    lexemes: tuple[int, ...] = ()  # a LEX node's word, or a COMP node's head and modifier


@dataclass(frozen=True)
class Tree:
    """Nodes, each after its children. A text of several sentences has several roots."""

    nodes: tuple[Node, ...]
    lexemes: tuple[Lexeme, ...]
    owners: tuple[int, ...] = ()  # in a parse's tree, the word that each node stands for

    def __str__(self) -> str:
        """KeLP's bracket notation."""
        below = {child for node in self.nodes for child in node.children}
        pending: list[int | None] = [i for i in reversed(range(len(self.nodes))) if i not in below]
        parts = []
        while pending:
            if (i := pending.pop()) is None:
                parts.append(")")
                continue
            node = self.nodes[i]
            parts.append(f"({node.text}" if node.type == "NOTYPE" else f"({node.type}##{node.text}")
            pending += [None, *reversed(node.children)]
        return "".join(parts)
