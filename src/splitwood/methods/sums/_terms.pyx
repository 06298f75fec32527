"""The loops over the rows of a sum of trees. A row has a bit for each term that it belongs to."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

import numpy as np

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define lowest_bit(x) ((int)_tzcnt_u64(x))
    #else
    #define lowest_bit(x) __builtin_ctzll(x)
    #endif
    """
    int lowest_bit(uint64_t x) noexcept nogil


cdef inline Py_ssize_t list_terms(
    const uint64_t[:, ::1] bits, Py_ssize_t row, int32_t* terms
) noexcept nogil:
    """Writes the row's terms in ascending order, and returns their number."""
    cdef Py_ssize_t word, n = 0
    cdef uint64_t left
    for word in range(bits.shape[1]):
        left = bits[row, word]
        while left:
            terms[n] = 64 * word + lowest_bit(left)
            n, left = n + 1, left & (left - 1)
    return n


def members(
    const uint16_t[:, ::1] codes, const int64_t[::1] offsets, const int32_t[::1] columns,
    const uint64_t[:, ::1] masks,
):
    """The rows' bits. By word and bin, `masks` has those of the terms that a row there may be in.
    Its last entry has all terms."""
    bit_array = np.empty((codes.shape[0], masks.shape[0]), np.uint64)
    cdef uint64_t[:, ::1] bits = bit_array
    cdef Py_ssize_t i, j, word
    cdef uint64_t own
    with nogil:
        for word in range(masks.shape[0]):
            for i in range(codes.shape[0]):
                own = masks[word, masks.shape[1] - 1]
                for j in range(columns.shape[0]):
                    own &= masks[word, offsets[columns[j]] + codes[i, columns[j]]]
                bits[i, word] = own
    return bit_array


def scores(const uint64_t[:, ::1] bits, const double[::1] amounts):
    """Each row's sum over the first terms, which have these amounts, looked up eight at once."""
    cdef Py_ssize_t i, part, byte, n_parts = (amounts.shape[0] + 7) // 8
    cdef double[:, ::1] table = np.zeros((n_parts, 256))
    score_array = np.empty(bits.shape[0])
    cdef double[::1] score = score_array
    cdef double total
    with nogil:
        for part in range(n_parts):
            for byte in range(1, 256):
                i = 8 * part + lowest_bit(byte)
                table[part, byte] = table[part, byte & (byte - 1)]
                table[part, byte] += amounts[i] if i < amounts.shape[0] else 0
        for i in range(bits.shape[0]):
            total = 0
            for part in range(n_parts):
                total += table[part, bits[i, part >> 3] >> 8 * (part & 7) & 255]
            score[i] = total
    return score_array


def totals(const uint64_t[:, ::1] bits, const double[:, ::1] figures, Py_ssize_t n_terms):
    """By term, the sums of its rows' figures. They are first summed by each byte of the bits."""
    cdef Py_ssize_t i, k, part, n_parts = (n_terms + 7) // 8, width = figures.shape[1]
    by_byte = np.zeros((n_parts, 256, width))
    cdef double[:, :, ::1] sums = by_byte
    cdef double* own
    with nogil:
        for i in range(bits.shape[0]):
            for part in range(n_parts):
                own = &sums[part, bits[i, part >> 3] >> 8 * (part & 7) & 255, 0]
                for k in range(width):
                    own[k] += figures[i, k]
    has_bit = 1.0 * (np.arange(256) >> np.arange(8)[:, None] & 1)
    return (has_bit @ by_byte).reshape(8 * n_parts, width)[:n_terms]


def overlaps(const uint64_t[:, ::1] bits, const double[::1] weight, Py_ssize_t n_terms):
    """For each two terms, the weight of the rows that are in both. Only the lower triangle."""
    sum_array = np.zeros((n_terms, n_terms))
    cdef double[:, ::1] sums = sum_array
    cdef int32_t[::1] terms = np.empty(n_terms, np.int32)
    cdef Py_ssize_t i, a, b
    cdef double* line
    cdef double own
    with nogil:
        for i in range(bits.shape[0]):
            own = weight[i]
            for a in range(list_terms(bits, i, &terms[0]) if own else 0):
                line = &sums[terms[a], 0]
                for b in range(a + 1):
                    line[terms[b]] += own
    return sum_array


def histograms(
    const uint16_t[:, ::1] codes, const int64_t[::1] offsets, const int32_t[::1] columns,
    const uint64_t[:, ::1] bits, const double[:, ::1] figures, Py_ssize_t n_terms,
):
    """By term and bin of these columns, end to end, the sums of the rows' two figures."""
    sizes = np.diff(offsets)[columns]
    cdef const int64_t[::1] starts = 2 * (sizes.cumsum() - sizes)
    sum_array = np.zeros((n_terms, sizes.sum(), 2))
    cdef double[:, :, ::1] sums = sum_array
    cdef int32_t[::1] rows = np.empty(bits.shape[0] + 1, np.int32)
    cdef Py_ssize_t term, i, j, n, n_columns = columns.shape[0]
    cdef const uint16_t* own
    cdef double* of_term
    cdef double* cell
    cdef double first, second
    with nogil:
        for term in range(n_terms):  # One at a time, so that its histogram stays in the cache.
            n, of_term = 0, &sums[term, 0, 0]
            for i in range(bits.shape[0]):
                rows[n] = i
                n += bits[i, term >> 6] >> (term & 63) & 1
            for i in range(n):
                own, first, second = &codes[rows[i], 0], figures[rows[i], 0], figures[rows[i], 1]
                for j in range(n_columns):
                    cell = of_term + starts[j] + 2 * own[columns[j]]
                    cell[0], cell[1] = cell[0] + first, cell[1] + second
    return sum_array
