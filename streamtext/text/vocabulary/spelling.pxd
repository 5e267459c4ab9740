cimport cython
cimport streamtext.base.machine as machine
from streamtext.text.tokenize.tokens cimport Tokens
from streamtext.text.vocabulary.json_items cimport JsonItems

cdef Py_ssize_t _SLACK
cdef unsigned long long _START

@cython.final
cdef class Spelling:
    cdef unsigned char[::1] utf8
    cdef Py_ssize_t used, capacity

    cdef void reserve(self, Py_ssize_t size)

    @cython.locals(start=Py_ssize_t, size=Py_ssize_t)
    cdef unsigned long long add(self, Tokens tokens, Py_ssize_t index) noexcept

    @cython.locals(start=Py_ssize_t, at=size_t)
    cdef unsigned long long add_again(self, unsigned long long key) noexcept

    cdef int write(self, unsigned long long key, JsonItems items) except -1
    cdef str text(self, unsigned long long key)
