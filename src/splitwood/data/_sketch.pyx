"""Counting values into a sketch's cells with a hash table, which is quicker than sorting them."""

from cython cimport floating
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from splitwood._hash_tables cimport first_place

import numpy as np


cdef inline uint64_t key_of(double x, int shift) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &x, sizeof(double))
    return bits >> shift


def count_cells(const floating[:] values, const double[:] weight, int shift, Py_ssize_t most):
    """Reads until there are `most` cells. Returns the least value, the largest value and the
    weight of each, in no order; the missing weight; and the number of values read."""
    most = min(most, values.shape[0])
    cdef int n_bits = int(most).bit_length() + 1
    cdef int32_t[::1] table = np.full(1 << n_bits, -1, np.int32)
    cell_array = np.empty((most, 3))
    cdef double[:, ::1] cells = cell_array
    cdef Py_ssize_t i = 0, n = 0, at
    cdef uint64_t key, place
    cdef double x, missing = 0
    with nogil:
        while i < values.shape[0] and n < most:
            x = values[i] + 0.0  # Negative zero counts as zero.
            if x != x:
                missing += weight[i]
            elif weight[i] > 0:
                key = key_of(x, shift)
                place = first_place(key, n_bits)
                while table[place] >= 0 and key_of(cells[table[place], 0], shift) != key:
                    place = (place + 1) & (table.shape[0] - 1)
                if table[place] < 0:
                    table[place], cells[n, 0], cells[n, 1], cells[n, 2] = n, x, x, 0
                    n += 1
                at = table[place]
                cells[at, 0], cells[at, 1] = min(cells[at, 0], x), max(cells[at, 1], x)
                cells[at, 2] += weight[i]
            i += 1
    return cell_array[:n].T, missing, i
