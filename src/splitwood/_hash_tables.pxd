from libc.stdint cimport uint64_t


cdef inline uint64_t first_place(uint64_t key, int n_bits) noexcept nogil:
    """Where to look for a key in a table of 2 ** n_bits places. It depends on all of the key."""
    return (key ^ key >> 32) * 0x9E3779B97F4A7C15ULL >> 64 - n_bits
