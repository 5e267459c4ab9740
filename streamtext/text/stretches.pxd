cimport cython
from streamtext.text.tokens cimport Tokens
cimport streamtext.text.characters as characters
cimport streamtext.text.tokens as keys

cdef unsigned long long _ONE, _LOW_BITS, _HIGH_BITS, _GATHER, _DE_BRUIJN
cdef Py_ssize_t _ROOMY

cdef Py_ssize_t _hashed(unsigned long long bit) noexcept

@cython.final
cdef class Stretches:
    cdef unsigned char[::1] narrow, bit_places
    cdef unsigned long long[::1] eights, masks
    cdef int[::1] edges
    cdef Py_ssize_t count

    cdef void _reserve(self, Py_ssize_t length)

    @cython.locals(
        codes="unsigned int[::1]", narrow="unsigned char[::1]",
        i=Py_ssize_t, block=Py_ssize_t, count=Py_ssize_t, code="unsigned int", odd="unsigned int",
        eight="unsigned long long", inside="unsigned long long", changes="unsigned long long",
        lowest="unsigned long long", before="unsigned long long",
    )
    cdef Py_ssize_t find(self, Tokens tokens, Py_ssize_t length) except -1

    @cython.locals(
        start=Py_ssize_t, size=Py_ssize_t, count=Py_ssize_t, shift="unsigned int",
        key="unsigned long long", high="unsigned long long",
    )
    cdef Py_ssize_t take_plain(self, Tokens tokens, Py_ssize_t edge) noexcept
