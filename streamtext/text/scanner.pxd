cimport cython
from streamtext.text.derived cimport Deriver
from streamtext.text.rewriter cimport Rewriter
from streamtext.text.tokenizer cimport Tokenizer
from streamtext.text.tokens cimport Tokens
from streamtext.text.vector cimport Vector
from streamtext.text.vocabulary cimport Vocabulary
from streamtext.text.weighting cimport Weighting

cdef Py_ssize_t _MAX_TEXT

@cython.final
cdef class Scanner:
    cdef readonly object features
    cdef readonly Vocabulary vocabulary
    cdef readonly Weighting weighting
    cdef Tokenizer tokenizer
    cdef Rewriter rewriter
    cdef Deriver deriver
    cdef Tokens tokens
    cdef Vector vector
    cdef Py_ssize_t ngrams, sequence
    cdef bint once, allow_negative
    cdef list values

    cpdef Vector scan(self, object document, bint learning)
    cdef Vector encode(self, bint learning)

    @cython.locals(text=str, name=str, value=double)
    cdef void read(self, object document)

    @cython.locals(tokens=Tokens, vector=Vector, most=Py_ssize_t, i=Py_ssize_t)
    cdef Vector look_up(self, bint grow)

    cpdef list words(self, str text)
