cimport cython
cimport streamtext.base.hashing as hashing
cimport streamtext.base.machine as machine
cimport streamtext.text.tokenize.tokens as token_arrays
from streamtext.base.machine cimport Block
from streamtext.text.tokenize.cleaner cimport Cleaner
from streamtext.text.tokenize.rules cimport TokenRules
from streamtext.text.tokenize.tokens cimport Tokens

cdef Py_ssize_t _WINDOW, _PADDING

@cython.final
cdef class Tokenizer:
    cdef Cleaner cleaner
    cdef TokenRules rules
    cdef unsigned int[::1] flags
    cdef int first_sign, last_sign
    cdef object custom

    @cython.locals(tokens=Tokens)
    cpdef list tokens_of(self, str text)

    cdef int split(self, str text, Tokens tokens) except -1

    @cython.locals(
        window=Py_ssize_t, stop=Py_ssize_t, at=Py_ssize_t, count=Py_ssize_t, start=Py_ssize_t,
        end=Py_ssize_t, run=Py_ssize_t, following=size_t, flags="unsigned int",
        words="unsigned long long", others="unsigned long long", bits="unsigned long long",
        starts="unsigned long long", word_ends="unsigned long long", block=Block, letters=Block, signs=Block,
    )
    cdef int _split_cleaned(self, Tokens tokens) except -1

    cdef int _split_custom(self, str text, Tokens tokens) except -1
