from libc.float cimport DBL_MAX
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    # Rows read from each column before moving on, so that a row-major table stays in cache.
    STRIPE = 128


cdef inline uint64_t key_of(double x) noexcept nogil:
    """A whole number that sorts as the value does. It is never zero, and all ones for NaN."""
    cdef uint64_t bits, is_missing = x != x
    x = min(max(x, -DBL_MAX), DBL_MAX) + 0.0  # Cuts must be finite, and -0 is 0.
    memcpy(&bits, &x, 8)
    return bits ^ (<uint64_t>(<int64_t>bits >> 63) | (<uint64_t>1 << 63)) | -is_missing
