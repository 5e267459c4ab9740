cimport cython

cdef long long _GOLDEN

@cython.final
cdef class Vector:
    cdef int[::1] ids, slots
    cdef unsigned int[::1] spare
    cdef double[::1] values
    cdef Py_ssize_t size, capacity, length, first_new, unknown, missing
    cdef bint unit

    @cython.locals(capacity=Py_ssize_t)
    cdef void reserve(self, Py_ssize_t size)

    @cython.locals(i=Py_ssize_t, kept=Py_ssize_t, feature=int)
    cdef void drop_unknown(self) noexcept

    @cython.locals(i=Py_ssize_t, kept=Py_ssize_t, mask=Py_ssize_t, slot=Py_ssize_t, feature=int, other=int)
    cdef void make_distinct(self, bint add) noexcept

    @cython.locals(i=Py_ssize_t)
    cpdef list items(self)
