from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

from splitwood.data._matrix cimport ColumnView, cell

cdef enum:
    PRIMARY = 0
    SURROGATE = 1
    COMPETITOR = 2

cdef enum:
    BELOW = 0
    AT_MOST = 1
    EQUAL = 2

cdef enum:
    FRACTIONAL = -1
    UNKNOWN = -2


# Mirrors `SPLIT` in splits.py.
cdef struct Split:
    int64_t start
    int32_t size
    int32_t node
    int32_t input
    int32_t n_branches
    int32_t missing
    int16_t role
    int8_t test
    int8_t float32
    double worth
    double gain
    double cost
    double missing_rows
    double lower
    double upper


cdef inline void* records_in(array, Py_ssize_t size) except? NULL:
    """A contiguous array of records of this size. A memoryview would first parse their format."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* records = view.buf
    cdef bint fits = view.itemsize == size
    PyBuffer_Release(&view)
    if not fits:
        raise TypeError("The array holds records of another kind.")
    return records


cdef inline Split* splits_in(table) except? NULL:
    return <Split*>records_in(table, sizeof(Split))


cdef inline int32_t branch_for(
    const Split* split, const double* points, const int32_t* branches, double x
) noexcept nogil:
    """The branch that a value takes, or UNKNOWN. Training and scoring both come through here."""
    cdef int64_t low = split.start, n = split.size, half
    cdef double point
    if x != x:
        return UNKNOWN
    if n == 2 and split.test == BELOW:
        return branches[low + (x >= points[low])]
    if n == 2 and split.test == AT_MOST:
        return branches[low + (x > points[low])]
    while n > 1:  # A binary search with no branch that depends on x.
        half = n >> 1
        point = points[low + half - 1]
        low += half * <int>(x >= point if split.test == BELOW else x > point)
        n -= half
    return UNKNOWN if split.test == EQUAL and x != points[low] else branches[low]


cdef inline int32_t branch_at(
    const Split* splits, Py_ssize_t n_splits, const double* points, const int32_t* branches,
    const ColumnView* columns, Py_ssize_t row,
) noexcept nogil:
    """Where a node sends a row: by its primary split, its surrogates, or its rule for missing."""
    cdef Py_ssize_t s
    cdef int32_t branch
    for s in range(n_splits):
        if splits[s].role == COMPETITOR:
            break
        branch = branch_for(splits + s, points, branches, cell(columns + splits[s].input, row))
        if branch != UNKNOWN:
            return branch
    return splits.missing
