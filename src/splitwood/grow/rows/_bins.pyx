"""The loops over rows whose inputs are held as the numbers of their bins.

`codes` has a row for each row. An input's bins take the places from its offset on, with one more
for missing values. A histogram is the ascending keys of its cells that hold rows, and their sums.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from splitwood._prefetch cimport prefetch
from splitwood.grow.rows._lists cimport CLASS_SHIFT, MISSING_RANK, RANK_SHIFT, Entry
from splitwood.trees._routing cimport UNKNOWN, Split, branch_for

import numpy as np

cdef enum:
    AHEAD = 16  # Rows.
    LANES = 8


def find_bins(const floating[:] values, const double[::1] bounds, uint16_t[:] codes):
    """The last of the `bounds` that each value reaches. The first bound is minus infinity."""
    cdef Py_ssize_t batch, i, n, half, last = values.shape[0] - 1
    cdef const double* low[LANES]
    cdef double[LANES] x
    with nogil:
        # Interleaved binary searches overlap their cache misses.
        for batch in range((last + LANES) // LANES):
            for i in range(LANES):
                low[i], x[i] = &bounds[0], values[min(batch * LANES + i, last)]
            n = bounds.shape[0]
            while n > 1:
                half = n >> 1
                for i in range(LANES):
                    low[i] = low[i] + half if x[i] >= low[i][half] else low[i]
                n -= half
            for i in range(LANES):
                codes[min(batch * LANES + i, last)] = (
                    low[i] - &bounds[0] if x[i] == x[i] else bounds.shape[0]
                )


def decode(const uint16_t[:, ::1] codes, const int64_t[::1] offsets, const double[::1] values):
    decoded = np.empty((codes.shape[0], codes.shape[1]))
    cdef double[:, ::1] out = decoded
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(codes.shape[0]):
            for j in range(codes.shape[1]):
                out[i, j] = values[offsets[j] + codes[i, j]]
    return decoded


def make_entries(
    const uint32_t[::1] keys, Py_ssize_t copies, const int32_t[::1] ranks, uint32_t n_classes
):
    """For sorted lists: so many entries for each key, each with its own place as its slot; and
    their bins. `ranks` are by bin, and -1 is missing."""
    entry_array = np.empty(keys.shape[0] * copies, np.uint64)
    bin_array = np.empty(keys.shape[0] * copies, np.int32)
    cdef Entry[::1] entries = entry_array
    cdef int32_t[::1] bins = bin_array
    cdef uint32_t n_bins = ranks.shape[0], own
    cdef Py_ssize_t i, slot
    cdef Entry entry
    with nogil:
        for i in range(keys.shape[0]):
            own = keys[i] // n_classes % n_bins
            entry = <Entry>(ranks[own] & MISSING_RANK) << RANK_SHIFT
            entry |= <Entry>(keys[i] % n_classes) << CLASS_SHIFT
            for slot in range(i * copies, (i + 1) * copies):
                entries[slot], bins[slot] = entry + slot, own
    return entry_array, bin_array


def descend(
    const uint16_t[:, ::1] codes, const int64_t[::1] offsets, const double[::1] values,
    const int32_t[::1] row, const int64_t[::1] sizes,
    splits, const int32_t[::1] column, const int32_t[::1] fallback,
):
    """The places of the slots, in order of their children; and each child's number of them.

    Slots are in order of node. `column` and `fallback` are by split.
    """
    cdef const Split[::1] table = splits.table
    cdef const double[::1] points = splits.points
    cdef const int32_t[::1] branches = splits.branches
    cdef const int64_t[::1] ends = np.cumsum(sizes)
    counts = np.zeros(splits["n_branches"].sum(), np.int64)
    order = np.empty(np.asarray(sizes)[splits["node"]].sum(), np.int64)
    cdef int64_t[::1] count = counts, out = order, place = np.empty_like(counts)
    cdef uint16_t[::1] taken = np.empty(row.shape[0], np.uint16)
    cdef Py_ssize_t s, i, j, start, stop, first = 0, n_placed = 0
    cdef int32_t branch
    with nogil:
        for s in range(table.shape[0]):
            stop, j = ends[table[s].node], column[s]
            start = stop - sizes[table[s].node]
            for i in range(start, stop):
                prefetch(&codes[row[min(i + 2 * AHEAD, stop - 1)], j])
                branch = branch_for(
                    &table[s], &points[0], &branches[0], values[offsets[j] + codes[row[i], j]]
                )
                taken[i] = fallback[s] if branch == UNKNOWN else branch
                count[first + taken[i]] += 1
            for i in range(first, first + table[s].n_branches):
                place[i] = n_placed
                n_placed += count[i]
            for i in range(start, stop):
                out[place[first + taken[i]]] = i
                place[first + taken[i]] += 1
            first += table[s].n_branches
    return order, counts


def histogram(
    const uint16_t[:, ::1] codes, const int64_t[::1] offsets, Py_ssize_t n_classes,
    const int32_t[::1] row, const int32_t[::1] classes, const double[:, ::1] terms,
    const int64_t[::1] sizes, const unsigned char[::1] is_open,
):
    """The sums of the slots' terms, the first of which is positive, by node, bin and class."""
    cdef Py_ssize_t n_inputs = codes.shape[1], width = terms.shape[1]
    cdef Py_ssize_t n_cells = offsets[n_inputs] * n_classes, step = n_classes * width
    most = (np.minimum(np.asarray(sizes) * n_inputs, n_cells) * is_open).sum() + 1
    key_array, sum_array = np.empty(most, np.uint32), np.empty((most, width))
    cdef uint32_t[::1] keys = key_array
    cdef double[:, ::1] sums = sum_array
    cdef double[::1] dense = np.zeros(n_cells * width)
    cdef Py_ssize_t node, i, j, t, stop = 0, n = 0
    cdef const uint16_t* own
    cdef double* of_class
    cdef double* cell
    cdef double weight
    with nogil:
        for node in range(sizes.shape[0]):
            stop += sizes[node]
            if not (is_open[node] and sizes[node]):
                continue
            for i in range(stop - sizes[node], stop):
                own = &codes[row[min(i + AHEAD, stop - 1)], 0]
                prefetch(own)
                prefetch(own + n_inputs - 1)
                own, of_class, weight = &codes[row[i], 0], &dense[classes[i] * width], terms[i, 0]
                if width == 1:
                    for j in range(n_inputs):
                        of_class[(offsets[j] + own[j]) * step] += weight
                    continue
                for j in range(n_inputs):
                    cell = of_class + (offsets[j] + own[j]) * step
                    for t in range(width):
                        cell[t] += terms[i, t]
            for i in range(n_cells):
                keys[n], cell = node * n_cells + i, &dense[i * width]
                weight = cell[0]
                sums[n, 0], cell[0] = weight, 0
                for t in range(1, width):
                    sums[n, t], cell[t] = cell[t], 0
                n += weight > 0
    return key_array[:n], sum_array[:n]


def add_histograms(first, second):
    if not (len(first[0]) and len(second[0])):
        return first if len(first[0]) else second
    cdef const uint32_t[::1] a = first[0], b = second[0]
    cdef const double[:, ::1] a_sums = first[1], b_sums = second[1]
    cdef Py_ssize_t i = 0, j = 0, n = 0, t, from_a, from_b, width = a_sums.shape[1]
    most = a.shape[0] + b.shape[0]
    key_array, sum_array = np.empty(most, np.uint32), np.empty((most, width))
    cdef uint32_t[::1] keys = key_array
    cdef double[:, ::1] sums = sum_array
    with nogil:
        while i < a.shape[0] and j < b.shape[0]:  # No branch depends on the keys.
            from_a, from_b, keys[n] = a[i] <= b[j], b[j] <= a[i], min(a[i], b[j])
            for t in range(width):
                sums[n, t] = from_a * a_sums[i, t] + from_b * b_sums[j, t]
            i, j, n = i + from_a, j + from_b, n + 1
    rest, start = (first, i) if i < a.shape[0] else (second, j)
    size = n + len(rest[0]) - start
    key_array[n:size], sum_array[n:size] = rest[0][start:], rest[1][start:]
    return key_array[:size], sum_array[:size]
