cimport cython
cimport streamtext.base.machine as machine
cimport streamtext.text.tokenize.tokens as kinds
from streamtext.text.tokenize.tokenizer cimport Tokenizer
from streamtext.text.tokenize.tokens cimport Tokens

cdef unsigned long long _SMALL, _APOSTROPHE_T
cdef unsigned long long[::1] _NEGATORS

@cython.locals(factor="unsigned long long")
cdef Py_ssize_t _slot(unsigned long long word) noexcept

@cython.locals(ending="unsigned long long", word="unsigned long long")
cdef bint _negates(Tokens tokens, Py_ssize_t start, Py_ssize_t end) noexcept

@cython.final
cdef class DerivedFeatures:
    cdef Py_ssize_t negation, scope, prefix, suffix, shortest, longest
    cdef bint hashtags, others, active
    cdef Tokenizer cased
    cdef Tokens cased_tokens

    @cython.locals(
        i=Py_ssize_t, words=Py_ssize_t, room=Py_ssize_t, count=Py_ssize_t, at=Py_ssize_t,
        prefix=Py_ssize_t, size=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t, kind=Py_ssize_t,
        busy=Py_ssize_t, wanted=Py_ssize_t, wide=bint,
    )
    cdef int derive(self, Tokens tokens) except -1

    @cython.locals(start=Py_ssize_t, end=Py_ssize_t, kind=int, negates=bint)
    cdef Py_ssize_t _derive_rarer(self, Tokens tokens, Py_ssize_t i) except -1

    @cython.locals(length=Py_ssize_t, first=Py_ssize_t, size=Py_ssize_t, at=Py_ssize_t, _=Py_ssize_t)
    cdef void _others(self, Tokens tokens, Py_ssize_t start, Py_ssize_t end)

    cdef void mark_capitals(self, str text, Tokens tokens)
