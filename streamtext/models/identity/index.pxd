cimport cython

cdef long long _ROW, _HASH

@cython.locals(hashed="long long")
cdef long long _tag(str key) except -1

@cython.final
cdef class Index:
    cdef list keys
    cdef long long[::1] slots
    cdef Py_ssize_t mask, filled, first

    @cython.locals(place=Py_ssize_t, slot="long long", at=Py_ssize_t)
    cdef Py_ssize_t _place(self, str key, long long tag) except -1
    @cython.locals(slot="long long")
    cdef Py_ssize_t find(self, str key) except -2
    @cython.locals(tag="long long", place=Py_ssize_t)
    cdef bint add(self, str key) except -1
    @cython.locals(tag="long long")
    cdef void move(self, str key, Py_ssize_t at)
    @cython.locals(old="long long[::1]", size=Py_ssize_t, i=Py_ssize_t, place=Py_ssize_t)
    cdef void _rebuild(self)
