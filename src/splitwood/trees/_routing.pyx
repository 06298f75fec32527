"""Sending rows down a tree. A row travels with a weight, and may end in several leaves."""

from libc.math cimport INFINITY, nextafter

from splitwood._prefetch cimport prefetch
from splitwood._tolerances cimport ROUNDING
from splitwood.data._matrix cimport Matrix

import numpy as np

cdef enum:
    MOST_PROBES = 32
    PROBES_OF_A_ROW = 4
    # Rows that descend side by side, so that their cache misses overlap.
    LANES = 64
    MOST_STEPS_A_ROUND = 5
    MOST_TABULATED_LEVELS = 256


# A split without its general machinery: a value picks a place in a table of next nodes.
# At a leaf, and at a node that needs its whole split, every place leads back to the node.
cdef struct Shortcut:
    double cut  # Places 0, 1 and 2 are below, above and missing. For levels: the place of missing.
    int32_t input
    int32_t table  # Twice the table's start, plus one if levels index it.


# The walk is compiled for each, as a row of one array is found without looking at its columns.
ctypedef fused Storage:
    float
    double
    ColumnView


cdef struct Visit:
    Py_ssize_t node
    double weight


cdef class Trip:
    """Room for the rows in flight, and for the leaves that one of them reaches."""

    cdef Py_ssize_t start  # The node that the rows set out from.
    cdef Py_ssize_t[LANES] head_start
    cdef Visit* pending
    cdef Visit* reached
    cdef object room

    def __cinit__(self, Py_ssize_t n_nodes, Py_ssize_t start=0):
        self.start = start
        cdef unsigned char[::1] room = np.empty(2 * n_nodes * sizeof(Visit), np.uint8)
        self.room = room
        self.pending = <Visit*>&room[0]
        self.reached = self.pending + n_nodes


cdef class Router:
    cdef const Split* splits
    cdef object table
    cdef const double[::1] points, share
    cdef const int32_t[::1] branches
    cdef const int64_t[::1] first_split, first_child
    cdef Shortcut* shortcuts
    cdef int32_t[::1] next_node
    cdef bint has_levels
    cdef int32_t[MOST_PROBES] probes  # Inputs spaced across a row, by which to prefetch it.
    cdef Py_ssize_t n_probes
    cdef object room
    cdef Py_ssize_t n_nodes, steps_a_round

    def __cinit__(self, splits, first_split, first_child, share):
        self.table, self.splits = splits.table, splits_in(splits.table)
        self.points, self.branches = splits.bounds, splits.branches
        self.first_split, self.first_child, self.share = first_split, first_child, share
        self.n_nodes = len(share)
        cdef Py_ssize_t s, p
        inputs = sorted({
            self.splits[s].input for s in range(len(self.table))
            if self.splits[s].role == PRIMARY
        })
        self.n_probes = min(len(inputs), MOST_PROBES)
        for p in range(self.n_probes):
            self.probes[p] = inputs[p * (len(inputs) - 1) // max(self.n_probes - 1, 1)]
        cdef unsigned char[::1] room = np.empty(self.n_nodes * sizeof(Shortcut), np.uint8)
        self.room = room
        self.shortcuts = <Shortcut*>&room[0]
        cdef Py_ssize_t node, size = 0, depth = 1, end = 1
        for node in range(self.n_nodes):  # The children of a depth's first split begin the next.
            if node >= end and not self.is_leaf(node):
                depth, end = depth + 1, self.first_child[node]
        # Equal rounds that together just reach the deepest leaf.
        self.steps_a_round = 1 + (depth - 1) // (1 + (depth - 1) // MOST_STEPS_A_ROUND)
        for node in range(self.n_nodes):
            size += self.table_size(node) or 3
        self.next_node = np.empty(size, np.int32)
        size = 0
        for node in range(self.n_nodes):
            if self.table_size(node):
                self.make_shortcut(node, size)
            else:
                self.shortcuts[node] = Shortcut(0, 0, 2 * size)
                self.next_node[size] = self.next_node[size + 1] = self.next_node[size + 2] = node
            size += self.table_size(node) or 3

    cdef Py_ssize_t table_size(self, Py_ssize_t node) noexcept:
        if self.is_leaf(node):
            return 0
        cdef const Split* split = &self.splits[self.first_split[node]]
        cdef double last = self.points[split.start + split.size - 1]
        if split.test == EQUAL:
            return <Py_ssize_t>last + 2 if last < MOST_TABULATED_LEVELS else 0
        return 3 if split.size == 2 and not split.lower < split.upper else 0

    cdef void make_shortcut(self, Py_ssize_t node, Py_ssize_t start) noexcept:
        """Where the table cannot tell, it leads back to the node."""
        cdef Py_ssize_t i, s = self.first_split[node], size = self.table_size(node)
        cdef const Split* split = &self.splits[s]
        cdef bint stays = split.missing == FRACTIONAL or (
            s + 1 < self.first_split[node + 1] and self.splits[s + 1].role == SURROGATE
        )
        for i in range(start, start + size):
            self.next_node[i] = node if stays else self.first_child[node] + split.missing
        for i in range(split.size):
            s = <Py_ssize_t>self.points[split.start + i] if split.test == EQUAL else i
            self.next_node[start + s] = self.first_child[node] + self.branches[split.start + i]
        cdef double cut = size - 1 if split.test == EQUAL else self.points[split.start]
        cut = nextafter(cut, INFINITY) if split.test == AT_MOST else cut
        self.has_levels |= split.test == EQUAL
        self.shortcuts[node] = Shortcut(cut, split.input, 2 * start + (split.test == EQUAL))

    cdef inline bint is_leaf(self, Py_ssize_t node) noexcept nogil:
        return self.first_split[node] == self.first_split[node + 1]

    cdef void take_shortcuts(
        self, const Storage* data, Matrix matrix, const int64_t* rows, Py_ssize_t n, Trip trip
    ) noexcept nogil:
        cdef Py_ssize_t down = matrix.columns.stride, across = matrix.column_stride
        cdef Py_ssize_t i, place, n_moving
        cdef const Shortcut* shortcuts = self.shortcuts
        cdef const int32_t* next_node = &self.next_node[0]
        cdef bint has_levels = self.has_levels if Storage is ColumnView else False
        cdef int32_t[LANES] lane, node, before
        cdef Py_ssize_t[LANES] row
        cdef double[LANES] values
        cdef Shortcut shortcut
        cdef const ColumnView* column
        cdef bint is_plain = not (matrix.has_sparse or matrix.is_array)  # So all are float64.
        cdef double x
        for i in range(n):
            lane[i], node[i] = i, trip.start
            row[i] = rows[i] if Storage is ColumnView else rows[i] * down
        while n:
            # A round takes several steps without branching. A row that has arrived stays where it
            # is.
            for _ in range(self.steps_a_round):
                for i in range(n):
                    shortcut = shortcuts[node[i]]
                    if Storage is ColumnView and is_plain:
                        column = data + shortcut.input
                        x = (<const double*>(column.values + row[i] * column.stride))[0]
                    elif Storage is ColumnView:
                        x = cell(data + shortcut.input, row[i])
                    else:
                        x = (<const Storage*>(<char*>data + row[i] + shortcut.input * across))[0]
                    values[i] = x
                for i in range(n):  # A loop of its own, so that more of the reads overlap.
                    shortcut, x = shortcuts[node[i]], values[i]
                    place = <int>(x >= shortcut.cut) + 2 * <int>(x != x)
                    if has_levels:
                        x = x if x < shortcut.cut else shortcut.cut
                        place += (<Py_ssize_t>x - place) & -<Py_ssize_t>(shortcut.table & 1)
                    before[i], node[i] = node[i], next_node[(shortcut.table >> 1) + place]
            n_moving = 0
            for i in range(n):
                trip.head_start[lane[i]] = node[i]
                place = <int>(node[i] != before[i]) & <int>(not self.is_leaf(node[i]))
                lane[n_moving], node[n_moving], row[n_moving] = lane[i], node[i], row[i]
                n_moving += place
            n = n_moving

    cdef void set_out(
        self, Matrix matrix, const int64_t* rows, Py_ssize_t n_left, Trip trip
    ) noexcept nogil:
        """Give the next rows their head start, and fetch those after them meanwhile."""
        cdef Py_ssize_t i, p = 0, n = min(n_left, LANES), step
        cdef const ColumnView* column
        while p < self.n_probes:
            column, i = matrix.columns + self.probes[p], n
            # A cache line holds eight rows of one column, or several columns of one row.
            step = 8 if column.stride <= 8 else 1
            while column.rows == NULL and i < min(n_left, 2 * LANES):
                prefetch(column.values + rows[i] * column.stride)
                i += step
            p += 1 if step == 8 else max((self.n_probes - 1) // (PROBES_OF_A_ROW - 1), 1)
        column = matrix.columns
        if not matrix.is_array or self.has_levels:
            self.take_shortcuts(column, matrix, rows, n, trip)
        elif column.is_float32:
            self.take_shortcuts(<const float*>column.values, matrix, rows, n, trip)
        else:
            self.take_shortcuts(<const double*>column.values, matrix, rows, n, trip)

    cdef inline Py_ssize_t visit(
        self, Matrix matrix, const int64_t[::1] rows, Py_ssize_t i, Trip trip
    ) noexcept nogil:
        """Fill `trip.reached` for row i and count its leaves. Call with i = 0, 1, 2 and so on."""
        if i % LANES == 0:
            self.set_out(matrix, &rows[i], rows.shape[0] - i, trip)
        trip.reached[0] = Visit(trip.head_start[i % LANES], 1.0)
        if self.is_leaf(trip.reached[0].node):
            return 1
        trip.pending[0] = trip.reached[0]
        return self.descend(matrix.columns, rows[i], trip.pending, trip.reached)

    cdef Py_ssize_t descend(
        self, const ColumnView* columns, Py_ssize_t row, Visit* pending, Visit* reached
    ) noexcept nogil:
        cdef Py_ssize_t n_pending = 1, n_reached = 0, child, first
        cdef const Split* split
        cdef Visit at
        cdef int32_t branch
        cdef double x, left
        while n_pending:
            n_pending -= 1
            at = pending[n_pending]
            if self.is_leaf(at.node):
                reached[n_reached] = at
                n_reached += 1
                continue
            first = self.first_child[at.node]
            split = &self.splits[self.first_split[at.node]]
            x = cell(columns + split.input, row)
            if split.lower < x < split.upper:
                left = fuzzy_left(x, split.lower, self.points[split.start], split.upper)
                pending[n_pending] = Visit(first + 1, at.weight * (1 - left))
                pending[n_pending + 1] = Visit(first, at.weight * left)
                n_pending += 2
                continue
            branch = branch_at(
                split, self.first_split[at.node + 1] - self.first_split[at.node],
                &self.points[0], &self.branches[0], columns, row,
            )
            if branch != FRACTIONAL:
                pending[n_pending] = Visit(first + branch, at.weight)
                n_pending += 1
                continue
            for child in range(first + split.n_branches - 1, first - 1, -1):
                if self.share[child] > 0:
                    pending[n_pending] = Visit(child, at.weight * self.share[child])
                    n_pending += 1
        return n_reached

    def blend(self, Matrix matrix, const int64_t[::1] rows, const double[:, ::1] value, start):
        blended = np.zeros((rows.shape[0], value.shape[1]))
        heaviest = np.empty(rows.shape[0], np.int64)
        cdef double[:, ::1] out = blended
        cdef int64_t[::1] leaf = heaviest
        cdef Trip trip = Trip(self.n_nodes, start)
        cdef Py_ssize_t i, v, j
        cdef Visit at
        cdef double most
        with nogil:
            for i in range(rows.shape[0]):
                most = -1
                for v in range(self.visit(matrix, rows, i, trip)):
                    at = trip.reached[v]
                    for j in range(value.shape[1]):
                        out[i, j] += at.weight * value[at.node, j]
                    if at.weight > most + ROUNDING:  # Of equally heavy leaves, the leftmost.
                        most, leaf[i] = at.weight, at.node
        return blended, heaviest

    def reach(self, Matrix matrix, row):
        cdef Trip trip = Trip(self.n_nodes)
        cdef Py_ssize_t v, n = self.visit(matrix, np.array([row], np.int64), 0, trip)
        return (
            np.array([trip.reached[v].node for v in range(n)]),
            np.array([trip.reached[v].weight for v in range(n)]),
        )

    def visits(self, Matrix matrix, const int64_t[::1] rows):
        """For each leaf that each row reaches, in the rows' order: the row, the leaf, its share."""
        cdef Trip trip = Trip(self.n_nodes)
        cdef Py_ssize_t i, v, room = -1, n = rows.shape[0]
        cdef int64_t[::1] row, leaf
        cdef double[::1] share
        while n > room:  # Once more, if fractional rows needed more room.
            room, n = n, 0
            row, leaf, share = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
            with nogil:
                for i in range(rows.shape[0]):
                    for v in range(self.visit(matrix, rows, i, trip)):
                        if n < room:
                            row[n], leaf[n] = rows[i], trip.reached[v].node
                            share[n] = trip.reached[v].weight
                        n += 1
        return np.asarray(row)[:n], np.asarray(leaf)[:n], np.asarray(share)[:n]

    def count_classes(
        self, Matrix matrix, const int64_t[::1] rows, const double[::1] weight,
        const int32_t[::1] y, Py_ssize_t n_classes,
    ):
        counts = np.zeros((self.n_nodes, n_classes))
        cdef double[:, ::1] out = counts
        cdef Trip trip = Trip(self.n_nodes)
        cdef Py_ssize_t i, v
        with nogil:
            for i in range(rows.shape[0]):
                for v in range(self.visit(matrix, rows, i, trip)):
                    out[trip.reached[v].node, y[rows[i]]] += (
                        trip.reached[v].weight * weight[rows[i]]
                    )
        return counts

    def sum_errors(
        self, Matrix matrix, const int64_t[::1] rows, const double[::1] weight,
        const double[::1] y, const double[:, ::1] value, const int32_t[::1] parent,
    ):
        """By node, the weighted sums of its errors to the powers 0, 1, 2 and 4."""
        sums = np.zeros((self.n_nodes, 5))
        cdef double[:, ::1] out = sums
        cdef Trip trip = Trip(self.n_nodes)
        cdef Py_ssize_t i, v, node, k, j
        cdef double term, step
        cdef double[5] moved
        with nogil:
            for i in range(rows.shape[0]):
                for v in range(self.visit(matrix, rows, i, trip)):
                    node, term = trip.reached[v].node, trip.reached[v].weight * weight[rows[i]]
                    for k in range(5):
                        out[node, k] += term
                        term *= y[rows[i]] - value[node, 0]
            for node in range(self.n_nodes - 1, 0, -1):  # Up, by the binomial theorem.
                step = value[node, 0] - value[parent[node], 0]
                for k in range(5):
                    moved[k] = out[node, k]
                for j in range(4):
                    for k in range(4, j, -1):
                        moved[k] += step * moved[k - 1]
                for k in range(5):
                    out[parent[node], k] += moved[k]
        return sums.take([0, 1, 2, 4], axis=1)


cdef inline double fuzzy_left(double x, double lower, double cut, double upper) noexcept nogil:
    if x <= cut:
        return 1 - 0.5 * (x - lower) / (cut - lower)
    return 0.5 * (upper - x) / (upper - cut)
