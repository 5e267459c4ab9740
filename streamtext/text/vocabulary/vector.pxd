cimport cython

cdef unsigned long long _GOLDEN, _STAMP
cdef Py_ssize_t _LEAST_SLOTS

@cython.final
cdef class Vector:
    cdef int[::1] ids
    cdef unsigned int[::1] hashes, spare
    cdef unsigned long long[::1] seen
    cdef unsigned long long stamp
    cdef double[::1] values
    cdef Py_ssize_t size, capacity, reserved, length, first_new, unknown, guessed_among
    cdef bint unit

    @cython.locals(capacity=Py_ssize_t)
    cdef void reserve(self, Py_ssize_t size)

    @cython.locals(i=Py_ssize_t)
    cdef void unweigh(self) noexcept

    @cython.locals(i=Py_ssize_t, kept=Py_ssize_t, feature=int, valued=bint)
    cdef void drop_unknown(self) noexcept

    @cython.locals(
        i=Py_ssize_t, kept=Py_ssize_t, mask=Py_ssize_t, slot=Py_ssize_t, feature="unsigned int", size=Py_ssize_t,
        stamp="unsigned long long", gap="unsigned long long", golden="unsigned long long", ids="unsigned long long",
    )
    cdef int make_distinct(self, bint add) except -1

    @cython.locals(i=Py_ssize_t, kept=Py_ssize_t, slot=Py_ssize_t)
    cdef void _gather_values(self, Py_ssize_t size, bint add) noexcept

    @cython.locals(i=Py_ssize_t)
    cpdef list items(self)
