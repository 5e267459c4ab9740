cimport cython
cimport streamtext.text.characters as characters
cimport streamtext.text.tokens as keys
from streamtext.text.cleaner cimport Cleaner
from streamtext.text.tokens cimport Tokens

cdef unsigned long long _HTTP, _HTTPS, _WWW
cdef unsigned int _FIRST_FLAG, _LAST_FLAG

@cython.final
cdef class Tokenizer:
    cdef Cleaner cleaner
    cdef bint social
    cdef object custom

    @cython.locals(tokens=Tokens)
    cpdef list tokens_of(self, str text)

    @cython.locals(
        length=Py_ssize_t, i=Py_ssize_t, start=Py_ssize_t, count=Py_ssize_t, code="unsigned int",
        seen="unsigned int", in_word="unsigned int", key="unsigned long long",
        starts_token="unsigned int",
    )
    cdef void split(self, str text, Tokens tokens)

    cdef void _split_custom(self, str text, Tokens tokens)

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _solo(self, Tokens tokens, Py_ssize_t start) except -1

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _link(self, Tokens tokens, Py_ssize_t start, unsigned long long key) except -1

    @cython.locals(end=Py_ssize_t, sign=Py_UCS4, glued=bint)
    cdef Py_ssize_t _sign(self, Tokens tokens, Py_ssize_t start) except -1

    @cython.locals(end=Py_ssize_t, eyes=Py_UCS4, mouth=Py_UCS4)
    cdef Py_ssize_t _emoticon(self, Tokens tokens, Py_ssize_t start) except -1

cdef Py_UCS4 _at(Tokens tokens, Py_ssize_t index) noexcept
cdef bint _is_flag(unsigned int code) noexcept
cdef Py_ssize_t _name_end(Tokens tokens, Py_ssize_t end) noexcept
cpdef unsigned long long packed(str word)
