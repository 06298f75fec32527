"""Rounds of shifting and multiplying, as in SplitMix64, with a multiplier for each column."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from splitwood.data._matrix cimport ColumnView, Matrix, stored

cdef enum:
    STRIPE = 128  # Rows read from each column in turn, so that a row-major table stays in cache.


def add_hashes(Matrix matrix, const uint64_t[::1] multipliers, uint64_t[::1] total):
    cdef Py_ssize_t stripe, i, j
    cdef ColumnView column
    cdef uint64_t bits
    cdef double value
    with nogil:
        for stripe in range((total.shape[0] + STRIPE - 1) // STRIPE):
            for j in range(multipliers.shape[0]):
                column = matrix.columns[j]
                for i in range(stripe * STRIPE, min(column.n_stored, (stripe + 1) * STRIPE)):
                    value = stored(&column, i) + 0.0  # Both zeros, and all NaNs, get the same bits.
                    memcpy(&bits, &value, 8)
                    bits = bits if value == value else 0x7FF8000000000000ULL
                    bits = (bits ^ bits >> 32) * multipliers[j]
                    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9ULL
                    total[i if column.rows == NULL else column.rows[i]] += bits ^ bits >> 32
