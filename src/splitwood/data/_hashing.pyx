"""Rounds of shifting and multiplying, as in SplitMix64, with a multiplier for each column."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from splitwood.data._matrix cimport ColumnView, Matrix, fetch_ahead, stored

import numpy as np


def add_hashes(Matrix matrix, const uint64_t[::1] multipliers, uint64_t[::1] total):
    cdef Py_ssize_t start = 0, i, j, n = multipliers.shape[0], stripe = matrix.stripe
    cdef ColumnView column
    cdef uint64_t bits, multiplier
    cdef double value
    with nogil:
        while start < total.shape[0]:
            for j in range(n):
                fetch_ahead(matrix.columns, matrix.columns + n - 1, start, j, n)
                column, multiplier = matrix.columns[j], multipliers[j]
                for i in range(start, min(column.n_stored, start + stripe)):
                    value = stored(&column, i) + 0.0  # Both zeros, and all NaNs, get the same bits.
                    memcpy(&bits, &value, 8)
                    bits = bits if value == value else 0x7FF8000000000000ULL
                    bits = (bits ^ bits >> 32) * multiplier
                    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9ULL
                    total[i if column.rows == NULL else column.rows[i]] += bits ^ bits >> 32
            start += stripe


def count_equal(const uint64_t[::1] hashes, const int64_t[::1] rows):
    """For each of the rows, how many of all have its hash."""
    cdef int bits = int(2 * rows.shape[0] + 4000).bit_length()
    cdef uint64_t[:, ::1] table = np.zeros((<Py_ssize_t>1 << bits, 2), np.uint64)
    counts = np.empty(rows.shape[0], np.int64)
    cdef int64_t[::1] count = counts
    cdef uint64_t* found
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            found = find(&table[0, 0], bits, hashes[rows[i]])
            found[0], found[1] = hashes[rows[i]], 1
        for i in range(hashes.shape[0]):
            found = find(&table[0, 0], bits, hashes[i])
            found[1] += found[1] > 0
        for i in range(rows.shape[0]):
            count[i] = find(&table[0, 0], bits, hashes[rows[i]])[1] - 1
    return counts


cdef inline uint64_t* find(uint64_t* table, int bits, uint64_t hash) noexcept nogil:
    """The hash and one more than its count; or, if it has none, a pair of zeros."""
    cdef Py_ssize_t place = hash >> (64 - bits)
    while table[2 * place + 1] and table[2 * place] != hash:
        place = (place + 1) & ((<Py_ssize_t>1 << bits) - 1)
    return table + 2 * place
