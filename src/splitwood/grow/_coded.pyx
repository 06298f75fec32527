"""A block of coded inputs. One pass over a node's rows makes the histograms of them all."""

from libc.string cimport memset

from splitwood._prefetch cimport prefetch
from splitwood.grow._lists cimport (
    CLASS_SHIFT, RANK_SHIFT, UNROUTED, Entry, class_of, rank_of, slot_of,
)
from splitwood.grow._state cimport POISSON, clear, copy, reserve
from splitwood.trees._routing cimport PRIMARY, UNKNOWN, Split, branch_for, splits_in

import numpy as np

from splitwood.grow._lists import SEGMENT

cdef enum:
    AHEAD = 12  # Rows.
    N_CODES = 256


# The codes of some inputs, and where their bins lie in a plane.
cdef struct Columns:
    const uint8_t* cells
    const int32_t* offsets
    Py_ssize_t stride, n


def all_rows(codes, const int32_t[::1] classes):
    entry_array = np.empty(classes.shape[0], np.uint64)
    cdef Entry[::1] entries = entry_array
    cdef Entry row
    for row in range(<Entry>entries.shape[0]):
        entries[row] = row << RANK_SHIFT | <Entry>classes[row] << CLASS_SHIFT | row
    segments = np.array([(0, len(entry_array), 0, 0, 0)], SEGMENT)
    return CodedBlock(Block(entry_array, segments), codes)


cdef class CodedBlock(Block):
    """Its one list has rows in place of ranks, so it is partitioned as any other is."""

    def __init__(self, Block rows, codes):
        cdef const uint8_t[:, :] cells = codes.cells
        self.hold(rows.entry_array, rows.segment_array, rows.n_segments)
        self.codes, self.inputs, self.has_gaps = codes, codes.inputs, codes.has_gaps.any()
        self.cells, self.stride = &cells[0, 0], cells.strides[0]
        self.offsets = np.append(0, codes.n_values + 1).cumsum(dtype=np.int32)
        self.n_bins = self.offsets[self.inputs.shape[0]]
        self.planes, self.is_seen = np.zeros((1, 1)), np.zeros(self.n_bins, np.uint8)

    def __reduce__(self):
        return CodedBlock, (Block(*super().__reduce__()[1]), self.codes)

    @property
    def n_cells(self):
        return self.n_entries * self.inputs.shape[0]

    def weigh_values(self, const double[::1] weight):
        """By input, the weight of the table's rows at each of its values, and of those without."""
        totals = np.zeros(self.n_bins)
        cdef double[::1] plane = totals
        cdef Columns columns = Columns(
            self.cells, &self.offsets[0], self.stride, self.inputs.shape[0]
        )
        cdef Py_ssize_t row
        with nogil:
            for row in range(weight.shape[0]):
                add(columns, &plane[0], row, weight[row])
        return np.split(totals, self.offsets[1:columns.n])

    def route(self, matrix, splits, slots, const int32_t[::1] first_child, double[::1] routed):
        cdef const Split* table = splits_in(splits.table)
        cdef const double[::1] points = splits.points, weight = slots.weight
        cdef const int32_t[::1] branches = splits.branches
        cdef const double[:, ::1] values = self.codes.values
        cdef uint16_t[::1] branch = slots.branch
        cdef bint unweighted = slots.unweighted
        cdef Py_ssize_t s, i, j, code, n_codes, n_splits = len(splits)
        cdef const Segment* node
        cdef const Entry* entries
        cdef const uint8_t* cells
        cdef int32_t taken
        cdef uint16_t[N_CODES] branch_of
        cdef double[N_CODES][2] totals  # Two for each, so that additions overlap.
        with nogil:
            for s in range(n_splits):
                j = self.place_of(table[s].input) if table[s].role == PRIMARY else -1
                if j < 0:
                    continue
                node, n_codes = self.find(0, table[s].node), self.offsets[j + 1] - self.offsets[j]
                entries, cells = self.entries + node.start, self.cells + j
                for code in range(n_codes):
                    taken = branch_for(&table[s], &points[0], &branches[0], values[j, code])
                    branch_of[code] = UNROUTED if taken == UNKNOWN else taken
                    totals[code][0] = totals[code][1] = 0
                for i in range(node.size):
                    code = cells[rank_of(entries[i]) * self.stride]
                    branch[slot_of(entries[i])] = branch_of[code]
                    totals[code][i & 1] += 1 if unweighted else weight[slot_of(entries[i])]
                for code in range(n_codes):
                    if branch_of[code] != UNROUTED:
                        routed[first_child[node.node] + branch_of[code]] += (
                            totals[code][0] + totals[code][1]
                        )

    cdef make_room(self, Py_ssize_t n_planes):
        """There is one more, for the squares of missing rows' residuals."""
        if n_planes >= self.planes.shape[0]:
            self.planes = np.zeros((n_planes + 1, self.n_bins))

    cdef Py_ssize_t place_of(self, int32_t input) noexcept nogil:
        """-1 if the input is not in the block."""
        cdef Py_ssize_t half, first = 0, n = self.inputs.shape[0]
        while n > 1:
            half = n >> 1
            first += half if self.inputs[first + half] <= input else 0
            n -= half
        return first if self.inputs[first] == input else -1

    cdef void count(
        self, const State* state, const Segment* node, Py_ssize_t first, Py_ssize_t stop,
        const uint16_t* branch,
    ) noexcept nogil:
        """The inputs at the places from `first` up to `stop`, each of which must then be read.

        With `branch`, the weights in each branch take the place of the statistics.
        """
        cdef Columns columns = Columns(
            self.cells + first, &self.offsets[first], self.stride, stop - first
        )
        cdef const Entry* entries = self.entries + node.start
        cdef double* planes = &self.planes[0, 0]
        cdef uint8_t* is_seen = &self.is_seen[0]
        cdef Py_ssize_t i, j, row, slot, size = self.n_bins, n = node.size
        cdef Py_ssize_t third = 2 if state.width == 3 else self.planes.shape[0] - 1
        cdef bint wants_squares = state.width == 3 or (
            self.has_gaps and not state.settings.place_missing
        )
        cdef double weight
        cdef Sums sums = BRANCHES if branch != NULL else CLASSES if state.residual == NULL else (
            EVENTS if state.settings.impurity == POISSON else RESIDUALS
        )
        self.sums = sums
        for i in range(n):
            prefetch(columns.cells + rank_of(entries[min(i + AHEAD, n - 1)]) * columns.stride)
            row, slot = rank_of(entries[i]), slot_of(entries[i])
            weight = 1.0 if state.weight == NULL else state.weight[slot]
            if sums == CLASSES:
                add(columns, planes + class_of(entries[i]) * size, row, weight)
            elif sums == BRANCHES:
                if branch[slot] != UNROUTED:
                    add(columns, planes + branch[slot] * size, row, weight)
            elif sums == EVENTS:
                add(columns, planes, row, weight)
                add(columns, planes + size, row, state.residual[2 * slot])
                add(columns, planes + 2 * size, row, state.residual[2 * slot + 1])
            else:
                add(columns, planes, row, weight)
                add(columns, planes + size, row, state.residual[slot])
                if wants_squares:
                    add(columns, planes + third * size, row, state.residual[slot] ** 2 / weight)

        size = self.offsets[stop] - self.offsets[first]
        if n * columns.n > size * state.width:  # It is quicker to read every bin.
            memset(is_seen + self.offsets[first], 1, size)
            return
        for i in range(n):
            row = rank_of(entries[i]) * columns.stride
            for j in range(columns.n):
                is_seen[columns.offsets[j] + columns.cells[row + j]] = 1

    cdef int read(self, State* state, Py_ssize_t j) except -1 nogil:
        """Move the histogram of the input at this place into the state."""
        cdef Py_ssize_t n_codes = self.offsets[j + 1] - self.offsets[j], width = state.width
        cdef Py_ssize_t code, i, place, n_seen = 0, n = 0, size = self.n_bins
        cdef double* planes = &self.planes[0, self.offsets[j]]
        cdef uint8_t* is_seen = &self.is_seen[self.offsets[j]]
        cdef double* stats = <double*>reserve(&state.bins, (n_codes + 1) * width * sizeof(double))
        cdef int32_t* ranks = <int32_t*>reserve(&state.bin_ranks, (n_codes + 1) * sizeof(int32_t))
        cdef bint by_class = self.sums == CLASSES, adds_up = by_class or self.sums == BRANCHES
        cdef double* cell
        cdef double weight
        for code in range(n_codes):
            ranks[n_seen] = code
            n_seen += is_seen[code]
        memset(is_seen, 0, n_codes)
        for i in range(n_seen):
            code, weight = ranks[i], 0
            for place in range(by_class, width):
                cell = planes + code + size * (state.class_at[place] if by_class else place)
                weight += cell[0]
                stats[place], cell[0] = cell[0], 0
            if by_class:
                stats[0] = weight
            ranks[n] = code
            place = (weight if adds_up else stats[0]) > 0
            n, stats = n + place, stats + place * width

        cdef bint has_missing = n and ranks[n - 1] == n_codes - 1
        state.n_bins = n - has_missing
        if self.sums == BRANCHES:
            return 0
        if has_missing:
            stats -= width
        else:
            clear(state, stats)
        copy(state, state.missing, stats)
        cell = planes + (self.planes.shape[0] - 1) * size + n_codes - 1
        state.missing_squares, cell[0] = stats[2] if width == 3 else cell[0], 0
        return 0


cdef inline void add(Columns columns, double* plane, Py_ssize_t row, double term) noexcept nogil:
    cdef const uint8_t* codes = columns.cells + row * columns.stride
    cdef Py_ssize_t j = 0
    while j + 4 <= columns.n:
        plane[columns.offsets[j] + codes[j]] += term
        plane[columns.offsets[j + 1] + codes[j + 1]] += term
        plane[columns.offsets[j + 2] + codes[j + 2]] += term
        plane[columns.offsets[j + 3] + codes[j + 3]] += term
        j += 4
    while j < columns.n:
        plane[columns.offsets[j] + codes[j]] += term
        j += 1
