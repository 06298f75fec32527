"""Finding the inputs of few values, and writing each of their cells as its value's rank."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from splitwood.data._matrix cimport ColumnView, Matrix, stored
from splitwood.grow._sorting cimport STRIPE, key_of

import numpy as np

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15


cdef inline Py_ssize_t find(const uint64_t* keys, int bits, uint64_t key) noexcept nogil:
    """The place of the key in a hash table, or of the gap where it belongs."""
    cdef Py_ssize_t place = ((key ^ key >> 32) * GOLDEN) >> (64 - bits)
    while keys[place] != key and keys[place]:
        place = (place + 1) & ((1 << bits) - 1)
    return place


def distinct_values(Matrix matrix, const int32_t[::1] inputs, int most):
    """For each input: its values, ascending and then NaN; how many they are, with a missing value
    as one; and whether it has that one. The count stops once it passes `most`."""
    cdef int bits = int(4 * most).bit_length()
    cdef uint64_t[:, ::1] tables = np.zeros((inputs.shape[0], 1 << bits), np.uint64)
    found, sizes = np.full((inputs.shape[0], most + 1), np.nan), np.zeros(inputs.shape[0], np.int32)
    cdef double[:, ::1] values = found
    cdef int32_t[::1] size = sizes
    cdef Py_ssize_t j, i, place, start = 0, n_few = inputs.shape[0]
    cdef ColumnView column
    cdef uint64_t* keys
    cdef uint64_t key
    with nogil:
        while start < matrix.n_rows and n_few:
            for j in range(inputs.shape[0]):
                column, keys = matrix.columns[inputs[j]], &tables[j, 0]
                for i in range(start, min(start + STRIPE, matrix.n_rows) * (size[j] <= most)):
                    key = key_of(stored(&column, i))
                    place = find(keys, bits, key)
                    if keys[place] != key:
                        keys[place], values[j, size[j]] = key, stored(&column, i)
                        size[j] += 1
                        if size[j] > most:
                            n_few -= 1
                            break
            start += STRIPE
    found.sort()
    return found, sizes, np.isnan(found[np.arange(len(sizes)), sizes - 1])


def write_codes(
    Matrix matrix, const int32_t[::1] inputs, const double[:, ::1] values,
    const int32_t[::1] n_values, uint8_t[:, ::1] codes, Py_ssize_t start, Py_ssize_t stop,
):
    """For the rows from `start` up to `stop`. A missing value comes after the `n_values`."""
    cdef int bits = int(4 * (values.shape[1] - 1)).bit_length()
    cdef uint64_t[:, ::1] tables = np.zeros((inputs.shape[0], 1 << bits), np.uint64)
    cdef uint8_t[:, ::1] ranks = np.empty((inputs.shape[0], 1 << bits), np.uint8)
    cdef Py_ssize_t j, i, place, width = codes.shape[1]
    cdef ColumnView column
    cdef const uint64_t* keys
    cdef const uint8_t* rank
    cdef uint8_t* out
    with nogil:
        for j in range(width):
            for i in range(n_values[j] + 1):
                place = find(&tables[j, 0], bits, key_of(values[j, i]))
                tables[j, place], ranks[j, place] = key_of(values[j, i]), i
        while start < stop:
            for j in range(width):
                column, out = matrix.columns[inputs[j]], &codes[0, j]
                keys, rank = &tables[j, 0], &ranks[j, 0]
                for i in range(start, min(start + STRIPE, stop)):
                    out[i * width] = rank[find(keys, bits, key_of(stored(&column, i)))]
            start += STRIPE
