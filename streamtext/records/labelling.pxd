cimport cython

@cython.final
cdef class Labelling:
    cdef readonly bint active
    cdef object separator
    cdef dict renamed, allowed, known

    cpdef object apply(self, object label)
    cpdef object _one(self, object label)
