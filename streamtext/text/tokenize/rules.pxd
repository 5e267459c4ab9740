cimport cython
cimport streamtext.base.hashing as hashing
cimport streamtext.base.machine as machine
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.tokens as kinds
from streamtext.text.tokenize.cleaner cimport Cleaner
from streamtext.text.tokenize.tokens cimport Tokens

cdef unsigned long long _HTTP, _HTTPS, _WWW, _KEYCAP
cdef unsigned int _POUND, _EURO, _FIRST_FLAG, _LAST_FLAG

@cython.final
cdef class TokenRules:
    cdef bint social
    cdef Cleaner cleaner

    @cython.locals(code="unsigned int")
    cdef Py_ssize_t read(self, Tokens tokens, Py_ssize_t start, Py_ssize_t run) except -1

    @cython.locals(byte="unsigned int")
    cdef inline unsigned int _code(self, Tokens tokens, Py_ssize_t at) noexcept

    cdef inline unsigned char _at(self, Tokens tokens, Py_ssize_t at) noexcept
    @cython.locals(code="unsigned int")
    cdef Py_ssize_t _skip(self, Tokens tokens, Py_ssize_t at, unsigned int classes) noexcept
    cdef inline bint _is_inner_apostrophe(self, Tokens tokens, Py_ssize_t at) noexcept

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _word(self, Tokens tokens, Py_ssize_t start, Py_ssize_t known) except -1

    @cython.locals(word="unsigned long long")
    cdef bint _starts_link(self, Tokens tokens, Py_ssize_t start, Py_ssize_t end) noexcept

    @cython.locals(end=Py_ssize_t, following=Py_ssize_t)
    cdef Py_ssize_t _solo(self, Tokens tokens, Py_ssize_t start, unsigned int code) except -1

    @cython.locals(end=Py_ssize_t, size=Py_ssize_t)
    cdef Py_ssize_t _run(self, Tokens tokens, Py_ssize_t start, unsigned int code, bint wanted) except -1

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _sign(self, Tokens tokens, Py_ssize_t start, unsigned int code) except -1

    @cython.locals(spaced=Py_ssize_t, end=Py_ssize_t)
    cdef Py_ssize_t _name(self, Tokens tokens, Py_ssize_t start) except -1

    cdef Py_ssize_t _name_end(self, Tokens tokens, Py_ssize_t at, unsigned int also) noexcept

    @cython.locals(end=Py_ssize_t, eyes="unsigned char", mouth="unsigned char")
    cdef Py_ssize_t _emoticon(self, Tokens tokens, Py_ssize_t start) except -1

    @cython.locals(count=Py_ssize_t, i=Py_ssize_t, at=Py_ssize_t, end=Py_ssize_t, capitals=bint, case="unsigned int")
    cdef Py_ssize_t count_capitals(self, Tokens tokens) noexcept

cpdef bint is_token(unsigned int sign) noexcept
cdef Py_ssize_t _size(unsigned int code) noexcept
cdef bint _is_flag(unsigned int code) noexcept
