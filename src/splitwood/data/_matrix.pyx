"""Dense and sparse columns behind one accessor, without copying them."""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport NAN

cdef double MISSING = NAN
cdef int32_t NO_ROW = 0


cdef class Matrix:
    """`columns` is a sequence of them, or a 2-D array of float32 or float64 with one to a row."""

    def __cinit__(self, columns, Py_ssize_t n_rows):
        cdef const double[:] values
        cdef const int32_t[::1] rows
        cdef ColumnView* view
        self.is_array = hasattr(columns, "ndim")
        self.owners = columns if self.is_array else tuple(columns)
        self.n_rows, self.stripe = n_rows, LONG_STRIPE
        self.n_columns = len(self.owners)
        self.columns = <ColumnView*>PyMem_Calloc(self.n_columns + 1, sizeof(ColumnView))
        if self.columns == NULL:
            raise MemoryError()
        if self.is_array:
            self.view_array(columns)
            return
        for j, column in enumerate(self.owners):
            view = self.columns + <Py_ssize_t>j
            view.values = <const char*>&MISSING  # With a stride of zero: every cell is missing.
            if column is None:
                continue
            if isinstance(column, tuple):
                self.has_sparse = True
                rows = column.rows
                values = column.values
                view.rows = &rows[0] if rows.shape[0] else &NO_ROW
            else:
                values = column
                if values.shape[0] != n_rows:
                    raise ValueError("The columns differ in length.")
            view.n_stored = values.shape[0]
            if view.n_stored:
                view.values = <const char*>&values[0]
                view.stride = values.strides[0]
                if view.stride > <Py_ssize_t>sizeof(double):
                    self.stripe = SHORT_STRIPE

    cdef view_array(self, array):
        cdef Py_buffer buffer
        cdef Py_ssize_t j
        PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO)
        try:
            if buffer.ndim != 2 or buffer.shape[1] != self.n_rows:
                raise ValueError("The columns differ in length.")
            if not (<bytes>buffer.format).endswith((b"f", b"d")):
                raise ValueError("The array must hold floats.")
            self.column_stride = buffer.strides[0]
            for j in range(self.n_columns):
                self.columns[j] = ColumnView(
                    <const char*>buffer.buf + j * buffer.strides[0], buffer.strides[1], NULL,
                    self.n_rows, buffer.itemsize == sizeof(float),
                )
        finally:
            PyBuffer_Release(&buffer)

    def __dealloc__(self):
        PyMem_Free(self.columns)
