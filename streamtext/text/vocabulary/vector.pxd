cimport cython

cdef unsigned long long _GOLDEN, _STAMP
cdef Py_ssize_t _LEAST_SLOTS, _CACHED_SLOTS

@cython.locals(slots=Py_ssize_t)
cdef Py_ssize_t _slots_for(Py_ssize_t size) noexcept

@cython.final
cdef class Vector:
    cdef int[::1] ids
    cdef unsigned int[::1] spare
    cdef unsigned long long[::1] hashes, seen
    cdef unsigned long long stamp
    cdef double[::1] values
    cdef Py_ssize_t size, capacity, reserved, length, first_new, unknown, singles
    cdef bint unit

    cdef int reserve(self, Py_ssize_t size) except -1
    cdef void _allocate(self, Py_ssize_t capacity)
    cdef void _clear_seen(self)

    @cython.locals(i=Py_ssize_t)
    cdef void unweigh(self) noexcept

    @cython.locals(i=Py_ssize_t, kept=Py_ssize_t, feature=int, valued=bint)
    cdef void drop_unknown(self) noexcept
    cdef void _shorten(self, Py_ssize_t kept) noexcept

    @cython.locals(
        i=Py_ssize_t, kept=Py_ssize_t, mask=Py_ssize_t, slot=Py_ssize_t, entry="unsigned int", size=Py_ssize_t,
        stamp="unsigned long long", gap="unsigned long long", golden="unsigned long long", ids="unsigned long long",
    )
    cdef int make_distinct(self, bint add) except -1

    @cython.locals(i=Py_ssize_t, kept=Py_ssize_t, slot=Py_ssize_t)
    cdef void _gather_values(self, Py_ssize_t size, bint add) noexcept

    @cython.locals(i=Py_ssize_t)
    cpdef list items(self)
