"""The rows on their way down a growing tree. A slot is a row with a weight, in one node."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint16_t

from splitwood.data._matrix cimport Matrix, cell
from splitwood.grow.rows._lists cimport COPIED, SLOT_MASK, UNROUTED, Move
from splitwood.trees._routing cimport FRACTIONAL, UNKNOWN, Split, branch_for, splits_in

import numpy as np

from splitwood.errors import SplitwoodError

cdef enum:
    BATCH = 256

# Beyond this many slots, their sides are packed as bits so that they stay in cache.
MOST_UNPACKED = 400_000
NO_TERMS = np.empty((0, 0))


cdef class Slots:
    """Each root has a slot for every row of the table. Once fractional routing has copied any,
    the slots are numbered anew at each depth, node by node."""

    # By slot. `terms` are those that the search adds up, times the weight, as last counted.
    cdef readonly object row, weight, terms, branch
    # The slots still on their way, and the node that each is in.
    cdef readonly object live, node
    cdef readonly bint unweighted
    cdef bint has_copies

    def __init__(self, weight):
        """`weight` has a row for each root."""
        cdef Py_ssize_t n_roots = weight.shape[0], n_rows = weight.shape[1]
        self.weight, self.terms = weight.ravel(), NO_TERMS
        self.branch = np.empty(weight.size, np.uint16)
        arrays = np.empty((3, weight.size), np.int32)
        cdef int32_t[:, ::1] own = arrays
        cdef const double[::1] weights = self.weight
        cdef Py_ssize_t root, row, slot = 0, n_live = 0, n_ones = 0
        for root in range(n_roots):
            for row in range(n_rows):
                own[0, slot], own[1, n_live], own[2, n_live] = row, slot, root
                n_live += weights[slot] != 0
                n_ones += weights[slot] == 1
                slot += 1
        self.row, self.live, self.node = arrays[0], arrays[1, :n_live], arrays[2, :n_live]
        self.unweighted = n_ones == n_live

    @staticmethod
    def in_nodes(weight, sizes):
        """A slot for each row, with so many in each node in turn. They can only be counted."""
        cdef Slots slots = Slots.__new__(Slots)
        slots.weight, slots.terms = weight, NO_TERMS
        slots.row = slots.live = np.arange(len(weight), dtype=np.int32)
        slots.node = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        return slots

    def sampled(self, drawn, weight):
        """Only the live slots in the mask `drawn`, with other weights. It cannot descend."""
        cdef Slots part = Slots.__new__(Slots)
        part.row, part.weight, part.terms = self.row, weight, NO_TERMS
        part.live, part.node = self.live[drawn], self.node[drawn]
        return part

    cdef room(self, n_terms):
        if self.terms.shape != (len(self.row), n_terms):
            self.terms = np.empty((len(self.row), n_terms))
        return self.terms

    def count_classes(self, const int32_t[::1] y, Py_ssize_t n_nodes, Py_ssize_t n_classes):
        """Each node's weight by class, and its number of slots."""
        cdef const int32_t[::1] live = self.live, node = self.node, row = self.row
        cdef const double[::1] weight = self.weight
        cdef bint unweighted = self.unweighted  # Whole numbers add up faster.
        # With few classes, rows take turns among several sums, so that additions overlap.
        cdef Py_ssize_t i, j, n_sums = 1 if unweighted or n_classes > 8 else 4
        stats_array, sizes = np.zeros((n_sums, n_nodes, n_classes)), np.zeros(n_nodes, np.int32)
        cdef double[:, :, ::1] stats = stats_array
        cdef int32_t[::1] n_slots = sizes
        cdef int32_t[:, ::1] counts = np.zeros((n_nodes * unweighted, n_classes), np.int32)
        with nogil:
            if unweighted:
                for i in range(live.shape[0]):
                    counts[node[i], y[row[live[i]]]] += 1
                for i in range(n_nodes):
                    for j in range(n_classes):
                        stats[0, i, j] = counts[i, j]
                        n_slots[i] += counts[i, j]
            else:
                for i in range(live.shape[0]):
                    j = row[live[i]]
                    stats[j & (n_sums - 1), node[i], y[j]] += weight[live[i]]
                    n_slots[node[i]] += 1
        return stats_array[0] if n_sums == 1 else stats_array.sum(axis=0), sizes

    def moments(self, const double[::1] y, Py_ssize_t n_nodes):
        """Each node's weight, mean and sum of squares, and its number of slots. The one term is a
        row's residual from its node's mean."""
        stats_array, sizes = np.zeros((n_nodes, 3)), np.zeros(n_nodes, np.int32)
        cdef double[:, ::1] stats = stats_array
        cdef int32_t[::1] n_slots = sizes
        cdef const int32_t[::1] live = self.live, node = self.node, row = self.row
        cdef const double[::1] weight = self.weight
        cdef double[::1] residual = self.room(1).ravel(), origin = np.full(n_nodes, INFINITY)
        cdef Py_ssize_t i, at
        cdef double value
        with nogil:
            # Values are summed as differences from one of them, which keeps digits and equal values
            # exact.
            for i in range(live.shape[0]):
                at, value = node[i], y[row[live[i]]]
                if not n_slots[at]:
                    origin[at] = value
                n_slots[at] += 1
                stats[at, 0] += weight[live[i]]
                stats[at, 1] += weight[live[i]] * (value - origin[at])
            for at in range(n_nodes):
                if n_slots[at]:
                    stats[at, 1] /= stats[at, 0]
            for i in range(live.shape[0]):
                at = node[i]
                value = y[row[live[i]]] - origin[at] - stats[at, 1]
                residual[live[i]] = weight[live[i]] * value
                stats[at, 2] += residual[live[i]] * value
            for at in range(n_nodes):
                if n_slots[at]:
                    stats[at, 1] += origin[at]
        return stats_array, sizes

    def sum_terms(self, const double[:, ::1] y, Py_ssize_t n_nodes, int n_terms, int n_summed):
        """By node: the weight, the weighted sums of so many columns, and those of the products of
        the first two; and the number of slots. The first `n_terms` columns are the search's."""
        stats_array, sizes = np.zeros((n_nodes, n_summed + 4)), np.zeros(n_nodes, np.int32)
        cdef double[:, ::1] stats = stats_array, terms = self.room(n_terms)
        cdef int32_t[::1] n_slots = sizes
        cdef const int32_t[::1] live = self.live, node = self.node, row = self.row
        cdef const double[::1] weight = self.weight
        cdef const double* own
        cdef double* sums
        cdef double w
        cdef Py_ssize_t i, j, slot
        with nogil:
            for i in range(live.shape[0]):
                slot = live[i]
                own, sums = &y[row[slot], 0], &stats[node[i], 0]
                w = 1.0 if self.unweighted else weight[slot]
                sums[0] += w
                for j in range(n_summed):
                    sums[1 + j] += w * own[j]
                for j in range(n_terms):
                    terms[slot, j] = w * own[j]
                sums[n_summed + 1] += w * own[0] * own[0]
                sums[n_summed + 2] += w * own[0] * own[1]
                sums[n_summed + 3] += w * own[1] * own[1]
                n_slots[node[i]] += 1
        return stats_array, sizes

    def route(
        self, Matrix matrix, splits, const int64_t[::1] first_split,
        const int32_t[::1] first_child, double[::1] child_weight, bint only_unrouted,
    ):
        """Give each slot the branch of the first of its node's splits that can read its row."""
        cdef const Split* table = splits_in(splits.table)
        cdef const double[::1] points = splits.points, weight = self.weight
        cdef const int32_t[::1] branches = splits.branches
        cdef const int32_t[::1] live = self.live, node = self.node, row = self.row
        cdef uint16_t[::1] branch = self.branch
        cdef Py_ssize_t batch, n, n_waiting, k, i, s, slot
        cdef int32_t[BATCH + 1] waiting
        cdef double[BATCH] values
        cdef int32_t taken
        with nogil:
            for batch in range((live.shape[0] + BATCH - 1) // BATCH):
                n = 0
                for i in range(batch * BATCH, min(live.shape[0], (batch + 1) * BATCH)):
                    waiting[n] = i
                    n += (branch[live[i]] == UNROUTED) | (not only_unrouted)
                n_waiting, n = n, 0
                for k in range(n_waiting):
                    i = waiting[n] = waiting[k]
                    n += first_split[node[i]] < first_split[node[i] + 1]
                for k in range(n):  # This loop only loads, so that its cache misses overlap.
                    i = waiting[k]
                    s = first_split[node[i]]
                    values[k] = cell(matrix.columns + table[s].input, row[live[i]])
                for k in range(n):
                    i = waiting[k]
                    slot, s = live[i], first_split[node[i]]
                    taken = branch_for(&table[s], &points[0], &branches[0], values[k])
                    while taken == UNKNOWN and s + 1 < first_split[node[i] + 1]:
                        s += 1
                        taken = branch_for(
                            &table[s], &points[0], &branches[0],
                            cell(matrix.columns + table[s].input, row[slot]),
                        )
                    branch[slot] = UNROUTED if taken == UNKNOWN else taken
                    if taken != UNKNOWN:
                        child_weight[first_child[node[i]] + taken] += (
                            1.0 if self.unweighted else weight[slot]
                        )

    def descend(self, children, bint fractional):
        """Move slots to the children, unrouted ones by their `fallback`. Returns the `Move`."""
        cdef const int32_t[::1] first_child = children.first, n_children = children.n
        cdef const int32_t[::1] fallback = children.fallback
        cdef int32_t[::1] live = self.live, node = self.node
        cdef uint16_t[::1] branch = self.branch
        cdef Py_ssize_t i, slot, at, taken, n_live = 0
        if not self.has_copies and fractional:
            with nogil:
                for i in range(live.shape[0]):
                    if branch[live[i]] == UNROUTED and fallback[node[i]] == FRACTIONAL:
                        self.has_copies = True
        if self.has_copies:
            return self.descend_with_copies(children)
        with nogil:
            for i in range(live.shape[0]):
                slot, at = live[i], node[i]
                taken = branch[slot]  # Without branching, as the order of nodes is unpredictable.
                taken += (taken == UNROUTED) * (fallback[at] - UNROUTED)
                branch[slot], live[n_live], node[n_live] = taken, slot, first_child[at] + taken
                n_live += n_children[at] > 0
        self.live, self.node = self.live[:n_live], self.node[:n_live]
        sides = np.packbits(self.branch == 1, bitorder="little") if n_live > MOST_UNPACKED else None
        return Move(self.branch, None, None, sides, children)

    cdef descend_with_copies(self, children):
        """A child's slots begin with the copies, so a copy has the same place in every child."""
        cdef const int32_t[::1] first_child = children.first, n_children = children.n
        cdef const int32_t[::1] fallback = children.fallback
        cdef const double[::1] share = children.share
        cdef const int32_t[::1] live = self.live, node = self.node, row = self.row
        cdef const double[::1] weight = self.weight
        cdef uint16_t[::1] branch = self.branch
        cdef Py_ssize_t i, slot, at, child, new
        cdef int64_t[::1] size = np.zeros(share.shape[0], np.int64)
        cdef int64_t[::1] n_copies = np.zeros(fallback.shape[0], np.int64)
        cdef int32_t[::1] place = np.empty(row.shape[0], np.int32)
        with nogil:
            for i in range(live.shape[0]):
                slot, at = live[i], node[i]
                if not n_children[at]:
                    continue
                if branch[slot] == UNROUTED and fallback[at] == FRACTIONAL:
                    branch[slot], place[slot] = COPIED, n_copies[at]
                    n_copies[at] += 1
                    continue
                if branch[slot] == UNROUTED:
                    branch[slot] = fallback[at]
                child = first_child[at] + branch[slot]
                place[slot] = size[child]
                size[child] += 1
        sizes = size + np.repeat(n_copies, n_children) * np.greater(share, 0)
        if (n_slots := sizes.sum()) > SLOT_MASK:
            raise SplitwoodError(
                f"Spreading missing values would cut the rows into more than {SLOT_MASK:,} "
                "pieces. Limit the depth, raise the leaf size or route missing values another way."
            )
        first_slots = np.append(0, sizes.cumsum()).astype(np.int32)
        move = Move(self.branch, place, first_slots, None, children)
        self.live = np.arange(n_slots, dtype=np.int32)
        self.node = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        self.row, self.weight = np.empty(n_slots, np.int32), np.empty(n_slots)
        self.branch, self.terms = np.empty(n_slots, np.uint16), NO_TERMS
        self.unweighted = False
        cdef int32_t[::1] next_row = self.row, first_slot = first_slots
        cdef double[::1] next_weight = self.weight
        with nogil:
            for i in range(live.shape[0]):
                slot, at = live[i], node[i]
                if not n_children[at]:
                    continue
                if branch[slot] != COPIED:
                    place[slot] += n_copies[at]
                    new = first_slot[first_child[at] + branch[slot]] + place[slot]
                    next_row[new], next_weight[new] = row[slot], weight[slot]
                    continue
                for child in range(first_child[at], first_child[at] + n_children[at]):
                    if share[child] > 0:
                        new = first_slot[child] + place[slot]
                        next_row[new], next_weight[new] = row[slot], weight[slot] * share[child]
        return move
