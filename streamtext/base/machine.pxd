cdef extern from *:
    """
    #if defined(__GNUC__)
    #define streamtext_prefetch(address) __builtin_prefetch(address)
    #else
    #define streamtext_prefetch(address) ((void)(address))
    #endif
    """
    void streamtext_prefetch(const void *address) noexcept nogil

ctypedef fused Item:
    unsigned int
    unsigned long long
    double

cdef inline void prefetch(Item[::1] buffer, Py_ssize_t index) noexcept:
    streamtext_prefetch(&buffer[index])
