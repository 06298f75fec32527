"""From cells to codes, in one pass each.

Labels are numbered by a dict. A small cache before it, keyed by a cell's address or its bytes,
answers for nearly every row of a column of few labels.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from splitwood._hash_tables cimport first_place
from splitwood.columns._arrow cimport ArrowArray, ArrowArrayStream, ArrowSchema

import numpy as np

cdef int MOST_CACHE_BITS = 13
cdef int64_t LARGEST_EXACT = 9007199254740992  # 2 ** 53
cdef const char* MASKS = b"\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0"
cdef object empty = np.empty


cdef struct Entry:
    const void* cell  # NULL while the entry is unused.
    uint64_t head, middle, tail  # Of text: eight bytes of each.
    int64_t size  # One more than the length.
    double code


cdef class Cache:
    cdef Entry* entries
    cdef int bits

    def __cinit__(self, Py_ssize_t n_cells):
        self.bits = 1
        while self.bits < MOST_CACHE_BITS and n_cells >> self.bits:
            self.bits += 1
        self.entries = <Entry*>PyMem_Calloc(1 << self.bits, sizeof(Entry))
        if self.entries == NULL:
            raise MemoryError()

    def __dealloc__(self):
        PyMem_Free(self.entries)


cdef inline uint64_t word(const char* at) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, at, 8)
    return value


def code_objects(cells):
    """The codes and the labels of a one-dimensional array of objects. NaN is no label."""
    if cells.dtype != object or cells.ndim != 1:
        raise ValueError("The cells must be a column of objects.")
    cdef Py_ssize_t i, n = len(cells)
    cdef Cache cache = Cache(n)
    cdef dict positions = {}
    cdef Py_buffer view
    cdef PyObject* cell
    cdef Entry* entry
    result = empty(n)
    cdef double[::1] codes = result
    PyObject_GetBuffer(cells, &view, PyBUF_STRIDES)  # A memoryview of objects cannot be read-only.
    try:
        for i in range(n):
            cell = (<PyObject**>(<char*>view.buf + i * view.strides[0]))[0]
            entry = cache.entries + first_place(<size_t>cell, cache.bits)
            if entry.cell != cell:
                entry.cell, label = cell, <object>cell
                if isinstance(label, float) and label != label:
                    entry.code = NAN
                else:
                    entry.code = positions.setdefault(label, len(positions))
            codes[i] = entry.code
    finally:
        PyBuffer_Release(&view)
    return result, list(positions)


cdef class Chunk:
    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release:
            self.array.release(&self.array)


def code_texts(column, dict known=None):
    """The codes and the labels of a column that Arrow streams as `large_string` or `string_view`.
    The `known` labels keep their codes, which must count from 0."""
    capsule = column.__arrow_c_stream__()
    cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(
        capsule, "arrow_array_stream"
    )
    cdef ArrowSchema schema
    if stream.get_schema(stream, &schema):
        raise OSError("The column's type could not be read.")
    cdef bytes kind = schema.format
    schema.release(&schema)
    if kind not in (b"U", b"vu"):
        raise TypeError(f"The column has the Arrow format {kind}.")

    cdef dict positions = known.copy() if known else {}
    cdef Py_ssize_t done = 0, n = len(column)
    cdef Cache cache = Cache(n)
    cdef Chunk chunk
    result, chunks = empty(n), []  # The cache points into them.
    cdef double[::1] codes = result
    while done < n:
        chunks.append(chunk := Chunk())
        if stream.get_next(stream, &chunk.array) or not chunk.array.release:
            raise OSError("The column's cells could not be read.")
        if chunk.array.length:
            code_chunk(chunk.array, kind == b"vu", &codes[done], cache, positions)
        done += chunk.array.length
    return result, list(positions)


cdef code_chunk(ArrowArray chunk, bint has_views, double* codes, Cache cache, dict positions):
    """A view is four numbers: the length, then the text or its start, its buffer and its place."""
    cdef const uint8_t* valid = <const uint8_t*>chunk.buffers[0] if chunk.null_count else NULL
    cdef const int64_t* starts = <const int64_t*>chunk.buffers[1]
    cdef const int32_t* view
    cdef const char** texts = <const char**>chunk.buffers + 2
    cdef const char* text = NULL if has_views else texts[0]
    cdef Py_ssize_t i, first = chunk.offset, stop = chunk.offset + chunk.length
    cdef int64_t length, n_first, last_word = 0 if has_views else starts[stop] - 8
    cdef uint64_t mask, head, middle, tail, key
    cdef int n_bits = cache.bits
    cdef const char* cell
    cdef Entry* entries = cache.entries
    cdef Entry* entry
    with nogil:
        for i in range(first, stop):
            if valid and not valid[i >> 3] >> (i & 7) & 1:
                codes[i - first] = NAN
                continue
            if has_views:
                view = <const int32_t*>starts + 4 * i
                cell, length = <const char*>(view + 1), view[0]
                if length > 12:
                    cell = texts[view[2]] + view[3]
            else:
                cell, length = text + starts[i], starts[i + 1] - starts[i]
                if starts[i] > last_word:  # A whole word cannot be read here.
                    codes[i - first] = look_up(positions, cell if length else MASKS, length)
                    continue
            n_first = min(length, 8)
            mask = word(MASKS + 8 - n_first)
            head, tail = word(cell) & mask, word(cell + length - n_first) & mask
            middle = word(cell + ((length - n_first) >> 1)) & mask
            key = head + 1000003 * middle + 998244353 * tail + length
            entry = entries + first_place(key, n_bits)
            if (
                entry.head != head or entry.middle != middle or entry.tail != tail
                or entry.size != length + 1 or (length > 24 and memcmp(entry.cell, cell, length))
            ):
                entry.cell, entry.size = cell, length + 1
                entry.head, entry.middle, entry.tail = head, middle, tail
                entry.code = look_up(positions, cell, length)
            codes[i - first] = entry.code


cdef double look_up(dict positions, const char* cell, int64_t length) except -1 with gil:
    return positions.setdefault(cell[:length].decode("utf8"), len(positions))


def recode(const double[:] cells, const double[::1] codes):
    """Each cell's entry in `codes`, or NaN if it has none."""
    cdef Py_ssize_t i
    cdef double cell, n_codes = codes.shape[0]
    result = empty(cells.shape[0])
    cdef double[::1] recoded = result
    with nogil:
        for i in range(cells.shape[0]):
            cell = cells[i]
            recoded[i] = codes[<Py_ssize_t>cell] if 0 <= cell < n_codes else NAN
    return result


def occurring(const double[:] cells, const double[:] weight, Py_ssize_t n_codes):
    """The codes that some cell of positive weight has."""
    found = np.zeros(n_codes + 1, np.uint8)
    cdef uint8_t[::1] occurs = found
    cdef Py_ssize_t i
    if cells.shape[0] != weight.shape[0]:
        raise ValueError("The cells and the weights differ in length.")
    with nogil:
        for i in range(cells.shape[0]):
            occurs[<Py_ssize_t>cells[i] if cells[i] < n_codes and weight[i] > 0 else n_codes] = 1
    return found[:n_codes].nonzero()[0].tolist()


def places_among(const double[:] cells, const double[::1] ascending):
    """For each cell, the place of the last value that it reaches; NaN if it is missing."""
    cdef Py_ssize_t i, n, half, place
    result = empty(cells.shape[0])
    cdef double[::1] places = result
    with nogil:
        for i in range(cells.shape[0]):
            place, n = 0, ascending.shape[0]
            while n > 1:  # No branch depends on the cell.
                half = n >> 1
                place += half * <int>(cells[i] >= ascending[place + half])
                n -= half
            places[i] = place if cells[i] == cells[i] else NAN
    return result


def exact_floats(const int64_t[:] cells):
    """The whole numbers as float64, or None if one of them might be rounded."""
    cdef Py_ssize_t i
    cdef bint is_huge = False
    result = empty(cells.shape[0])
    cdef double[::1] values = result
    with nogil:
        for i in range(cells.shape[0]):
            is_huge |= (cells[i] > LARGEST_EXACT) | (cells[i] < -LARGEST_EXACT)
            values[i] = cells[i]
    return None if is_huge else result
