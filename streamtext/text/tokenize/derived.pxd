cimport cython
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.keys as keys
from streamtext.text.tokenize.tokenizer cimport Tokenizer
from streamtext.text.tokenize.tokens cimport Tokens

cdef unsigned long long _CASE_BITS
cdef unsigned int _STAR, _BANG

cdef unsigned long long[::1] _NEGATORS

cdef Py_ssize_t _slot(unsigned long long key) noexcept

cdef Py_ssize_t _negates(Tokens tokens, unsigned long long key, Py_ssize_t end, unsigned int code) noexcept

@cython.locals(i=Py_ssize_t, seen="unsigned int")
cdef bint _is_spaced(Tokens tokens, Py_ssize_t start, Py_ssize_t end) noexcept

@cython.final
cdef class DerivedFeatures:
    cdef Py_ssize_t negation, prefix, suffix, shortest, longest
    cdef unsigned long long keyed, head, star
    cdef bint hashtags, others, active
    cdef Tokenizer cased
    cdef Tokens cased_tokens

    @cython.locals(
        i=Py_ssize_t, words=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t, word=Py_ssize_t, scope=Py_ssize_t,
        negates=Py_ssize_t, code="unsigned int", alnum="unsigned int", first="unsigned int", key="unsigned long long",
    )
    cdef void derive(self, Tokens tokens)

    cdef inline int _prefix(self, Tokens tokens, unsigned long long key, Py_ssize_t start, Py_ssize_t wanted) except -1
    cdef void _others(self, Tokens tokens, Py_ssize_t start, Py_ssize_t end)

    @cython.locals(i=Py_ssize_t, word=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t, cased=Tokens)
    cdef void mark_capitals(self, str text, Tokens tokens)

    @cython.locals(size=Py_ssize_t, at=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t)
    cdef void _pieces(self, Tokens tokens, Py_ssize_t start, Py_ssize_t end)
