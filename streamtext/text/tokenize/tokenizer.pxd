cimport cython
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.word_splitter as word_splitter
from streamtext.text.tokenize.word_splitter cimport WordSplitter
from streamtext.text.tokenize.cleaner cimport Cleaner
from streamtext.text.tokenize.tokens cimport Tokens

cdef unsigned long long _HTTP, _HTTPS, _WWW
cdef unsigned int _POUND, _EURO, _FIRST_FLAG, _LAST_FLAG

@cython.final
cdef class Tokenizer:
    cdef Cleaner cleaner
    cdef WordSplitter stretches
    cdef bint social
    cdef object custom

    @cython.locals(tokens=Tokens)
    cpdef list tokens_of(self, str text)

    @cython.locals(edges=Py_ssize_t, edge=Py_ssize_t)
    cdef void split(self, str text, Tokens tokens)

    @cython.locals(code="unsigned int")
    cdef void _split_stretch(self, Tokens tokens, Py_ssize_t i, Py_ssize_t end)

    @cython.locals(end=Py_ssize_t, plain=Py_ssize_t, key="unsigned long long")
    cdef Py_ssize_t _word(self, Tokens tokens, Py_ssize_t start) except -1

    cdef void _split_custom(self, str text, Tokens tokens)

    @cython.locals(end=Py_ssize_t, first="unsigned int")
    cdef Py_ssize_t _solo(self, Tokens tokens, Py_ssize_t start) except -1

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _link(self, Tokens tokens, Py_ssize_t start, unsigned long long key) except -1

    @cython.locals(end=Py_ssize_t, sign="unsigned char", glued=bint)
    cdef Py_ssize_t _sign(self, Tokens tokens, Py_ssize_t start) except -1

    @cython.locals(end=Py_ssize_t, eyes="unsigned char", mouth="unsigned char")
    cdef Py_ssize_t _emoticon(self, Tokens tokens, Py_ssize_t start) except -1

cdef unsigned char _at(Tokens tokens, Py_ssize_t index) noexcept
cdef bint _is_flag(unsigned int code) noexcept
cdef Py_ssize_t _name_end(Tokens tokens, Py_ssize_t end, unsigned int also) noexcept
cdef bint _is_spaced_letter(unsigned int code) noexcept
cdef Py_ssize_t _after_possessive(Tokens tokens, Py_ssize_t end) noexcept
cpdef unsigned long long packed(str word)
