from libc.stdint cimport int32_t

from splitwood._prefetch cimport prefetch

cdef enum:
    SHORT_STRIPE = 16  # For a row-major table, which is then read nearly in order.
    LONG_STRIPE = 2048
    LONGEST_ROW_FETCHED = 1024  # In bytes. The processor foresees longer ones itself.


cdef struct ColumnView:
    const char* values
    Py_ssize_t stride
    const int32_t* rows  # Ascending; NULL for a dense column.
    Py_ssize_t n_stored
    bint is_float32


cdef class Matrix:
    cdef ColumnView* columns
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef readonly bint has_sparse
    cdef bint is_array  # The columns are those of one array, `column_stride` bytes apart.
    cdef Py_ssize_t column_stride
    cdef Py_ssize_t stripe  # The rows to read from each column before moving on to the next.
    cdef object owners

    cdef view_array(self, array)


cdef inline void fetch_ahead(
    const ColumnView* first, const ColumnView* last, Py_ssize_t start, Py_ssize_t j, Py_ssize_t n
) noexcept nogil:
    """While column j of n is read in a short stripe, fetch its share of a later stripe's rows."""
    cdef Py_ssize_t offset, row = j, span = last.values - first.values
    while 0 < span < min(first.stride, LONGEST_ROW_FETCHED) and row < SHORT_STRIPE:
        for offset in range(0, span + 64, 64):
            prefetch(first.values + (start + 2 * SHORT_STRIPE + row) * first.stride + offset)
        row += n


cdef inline double stored(const ColumnView* column, Py_ssize_t i) noexcept nogil:
    cdef const char* address = column.values + i * column.stride
    return (<const float*>address)[0] if column.is_float32 else (<const double*>address)[0]


cdef inline double cell(const ColumnView* column, Py_ssize_t row) noexcept nogil:
    if column.rows == NULL:
        return stored(column, row)
    cdef Py_ssize_t low = 0, high = column.n_stored, middle
    while low < high:
        middle = (low + high) >> 1
        if column.rows[middle] < row:
            low = middle + 1
        else:
            high = middle
    return stored(column, low) if low < column.n_stored and column.rows[low] == row else 0.0
