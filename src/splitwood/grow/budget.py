"""A limit on the number of leaves, for a grower that works a depth at a time."""

import heapq
from collections.abc import Sequence

import numpy as np

from splitwood.trees.splits import Splits


class LeafBudget:
    """Best-first growth, replayed over the splits found so far.

    A node that is out of reach now stays so, since further splits only add competitors.
    """

    def __init__(self, starts: Sequence[Sequence[int]], spare: int) -> None:
        """Each group of `starts` may add `spare` leaves."""
        self.starts, self.spare = starts, spare
        self.found: dict[int, tuple[float, range]] = {}

    def add(self, primary: Splits, nodes: np.ndarray, first_child: np.ndarray) -> None:
        columns = nodes, primary["gain"], first_child, primary["n_branches"]
        for node, gain, first, size in zip(*(column.tolist() for column in columns), strict=True):
            # Rounded, so that gains which differ only by the order of a sum tie.
            self.found[node] = (float(f"{gain:.9e}"), range(first, first + size))

    def _replay(self) -> tuple[list[int], list[int]]:
        """The nodes that split, and those that are reached while there are leaves to spare."""
        splitting: list[int] = []
        reached: list[int] = []
        for starts in self.starts:
            waiting = sorted((-self.found[node][0], node) for node in starts if node in self.found)
            spare = self.spare
            reached.extend(starts if spare else ())
            while waiting:
                _, node = heapq.heappop(waiting)
                children = self.found[node][1]
                if len(children) - 1 > spare:
                    continue
                spare -= len(children) - 1
                splitting.append(node)
                reached.extend(children if spare else ())
                for child in children:
                    if child in self.found:
                        heapq.heappush(waiting, (-self.found[child][0], child))
        return splitting, reached

    def within(self, base: int, n_nodes: int) -> np.ndarray:
        return np.isin(np.arange(base, base + n_nodes), self._replay()[1])

    def splitting(self, n_nodes: int) -> np.ndarray:
        return np.isin(np.arange(n_nodes), self._replay()[0])
