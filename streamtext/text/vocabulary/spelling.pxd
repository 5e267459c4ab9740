cimport cython
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.keys as keys
from streamtext.text.tokenize.tokens cimport Tokens


@cython.final
cdef class Spelling:
    cdef unsigned char[::1] kept
    cdef bytearray utf8
    cdef Py_ssize_t used, capacity, written

    cdef void reserve(self, Py_ssize_t size)

    @cython.locals(place=Py_ssize_t, at=Py_ssize_t, i=Py_ssize_t, point="unsigned int")
    cdef unsigned long long add(self, Tokens tokens, Py_ssize_t index) noexcept

    @cython.locals(place=Py_ssize_t)
    cdef unsigned long long add_again(self, Py_ssize_t at) noexcept

    @cython.locals(i=Py_ssize_t, point="unsigned int")
    cdef bint matches(self, Py_ssize_t at, Tokens tokens, Py_ssize_t index) noexcept

    @cython.locals(at=Py_ssize_t, point="unsigned int", shift=int)
    cdef void write(self, unsigned long long key)

    cdef inline int _put(self, unsigned int point) except -1

    @cython.locals(size=Py_ssize_t)
    cdef str finish(self)
