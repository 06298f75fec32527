from splitwood.grow._state cimport State

cdef void leave_out_missing(State* state) noexcept nogil
cdef bint prepare_criterion(State* state, Py_ssize_t n_classes) noexcept nogil
