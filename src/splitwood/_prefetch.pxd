cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch __builtin_prefetch
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address) nogil
