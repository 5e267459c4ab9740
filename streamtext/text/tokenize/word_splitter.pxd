cimport cython
from streamtext.text.tokenize.tokens cimport Tokens
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.keys as keys

cdef unsigned long long _ONES, _LOW_BITS, _HIGH_BITS, _LOWER_BITS, _GATHER
cdef Py_ssize_t _ROOMY
cdef short[::1] _PLACES, _COUNTS
cdef unsigned long long[::1] _MASKS

@cython.locals(i=Py_ssize_t, odd="unsigned int")
cdef void _narrow(unsigned int[::1] codes, unsigned char[::1] narrow, Py_ssize_t length) noexcept

@cython.locals(shift="unsigned int", later="unsigned long long")
cdef unsigned long long _eight(unsigned long long[::1] eights, Py_ssize_t at) noexcept

cdef Py_ssize_t size_of(unsigned long long key) noexcept

@cython.final
cdef class WordSplitter:
    cdef unsigned char[::1] narrow
    cdef unsigned long long[::1] eights
    cdef int[::1] edges
    cdef Py_ssize_t count

    cdef void _reserve(self, Py_ssize_t length)

    @cython.locals(
        i=Py_ssize_t, group=Py_ssize_t, count=Py_ssize_t, at=int, eight="unsigned long long",
        inside=Py_ssize_t, changes=Py_ssize_t, before=Py_ssize_t,
    )
    cdef Py_ssize_t find(self, Tokens tokens, Py_ssize_t length) except -1

    @cython.locals(
        start=Py_ssize_t, end=Py_ssize_t, count=Py_ssize_t, last=Py_ssize_t,
        key="unsigned long long", high="unsigned long long",
    )
    cdef Py_ssize_t take_plain(self, Tokens tokens, Py_ssize_t edge) noexcept

    @cython.locals(
        head="unsigned long long", tail="unsigned long long", mask="unsigned long long",
        key="unsigned long long", i=int,
    )
    cdef unsigned long long _letters(self, Py_ssize_t start, Py_ssize_t size) noexcept

    @cython.locals(eight="unsigned long long", others="unsigned long long")
    cdef unsigned long long plain_run(self, Py_ssize_t start) noexcept
