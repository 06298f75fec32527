"""A term is one split of a sum of trees. It adds an amount to the rows on one of its sides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splitwood.grow.rows.bins import Coding
from splitwood.methods.sums._terms import members


class Side(NamedTuple):
    """Some of an input's bins."""

    column: int  # The input's position in the coding.
    bins: np.ndarray  # A mask, whose last entry is for missing values.
    cut: float = np.nan  # Where an ordered input's bins are parted.

    @property
    def other(self) -> "Side":
        return self._replace(bins=~self.bins)


class Node(NamedTuple):
    """The rows on one side of a term's split; without a term, all rows."""

    term: "Term | None" = None
    is_own_side: bool = True

    @property
    def sides(self) -> tuple[Side, ...]:
        if not (term := self.term):
            return ()
        return term.sides if self.is_own_side else (*term.sides[:-1], term.side.other)


ROOT = Node()


@dataclass(frozen=True, eq=False)
class Term:
    node: Node  # The one that it splits. Below the root, the term is an interaction.
    side: Side
    cost: float  # Of finding it, in nats; zero if it was given by hand.
    monotone: int = 0  # 1 if the prediction may only rise across the cut, and -1 if only fall.

    @cached_property
    def rise(self) -> int:
        """For a band's cut, 1 if the amount goes to the values above it, and else -1."""
        return 0 if self.parent or np.isnan(self.side.cut) else 1 - 2 * int(self.side.bins[0])

    @cached_property
    def sides(self) -> tuple[Side, ...]:
        return (*self.node.sides, self.side)

    @property
    def parent(self) -> "Term | None":
        return self.node.term


def as_sums_of_terms(nodes: Iterable[Node], terms: Sequence[Term]) -> np.ndarray:
    """By node, the factors on all rows and on each term's rows that make up its rows."""
    unit, place = np.eye(len(terms) + 1), {term: i for i, term in enumerate(terms, 1)}

    def factors(node: Node) -> np.ndarray:
        if not node.term:
            return unit[0]
        own = unit[place[node.term]]
        return own if node.is_own_side else factors(node.term.node) - own

    return np.array([factors(node) for node in nodes]).reshape(-1, len(unit))


class Sets:
    """Sets of rows, each of which lies on all of some sides."""

    def __init__(self, coding: Coding, sets: Sequence[Sequence[Side]]) -> None:
        self.offsets, self.n = coding.offsets, len(sets)
        self.masks = np.zeros(((self.n + 63) // 64, self.offsets[-1] + 1), np.uint64)
        bits = np.uint64(1) << np.arange(self.n, dtype=np.uint64) % np.uint64(64)
        for i, sides in enumerate(sets):
            for side in sides:
                self.masks[i // 64, coding.span(side.column)] |= bits[i] * ~side.bins
        every = np.bitwise_or.reduceat(bits, np.arange(0, self.n, 64))
        self.masks = every[:, None] & ~self.masks
        self.columns = np.array(sorted({side.column for own in sets for side in own}), np.int32)

    def bits(self, codes: np.ndarray) -> np.ndarray:
        return members(codes, self.offsets, self.columns, self.masks)
