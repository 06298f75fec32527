from libc.stdint cimport int32_t, uint8_t, uint16_t

from splitwood.grow._lists cimport Block, Segment
from splitwood.grow._state cimport State


# What a histogram has in each bin.
cdef enum Sums:
    CLASSES
    RESIDUALS
    EVENTS
    BRANCHES


cdef class CodedBlock(Block):
    cdef readonly object codes
    cdef const int32_t[::1] inputs
    cdef const int32_t[::1] offsets  # Where each input's bins begin. Its last is for missing values.
    cdef const uint8_t* cells
    cdef Py_ssize_t stride, n_bins
    cdef bint has_gaps

    # One node's histograms. A plane has a number for each bin; all are zero between nodes.
    cdef double[:, ::1] planes
    cdef uint8_t[::1] is_seen  # By bin: whether it may hold rows.
    cdef Sums sums

    cdef make_room(self, Py_ssize_t n_planes)
    cdef Py_ssize_t place_of(self, int32_t input) noexcept nogil
    cdef void count(
        self, const State* state, const Segment* node, Py_ssize_t first, Py_ssize_t stop,
        const uint16_t* branch,
    ) noexcept nogil
    cdef int read(self, State* state, Py_ssize_t j) except -1 nogil
