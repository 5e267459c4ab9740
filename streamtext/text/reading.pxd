cimport cython
from streamtext.text.tokenize.tokens cimport Tokens
from streamtext.text.vocabulary.vector cimport Vector

@cython.final
cdef class Reading:
    cdef Tokens tokens
    cdef Vector vector
    cdef object text
    cdef Py_ssize_t sequence, found_at, found_among
