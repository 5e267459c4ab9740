cimport cython
from streamtext.text.tokenize.tokens cimport Tokens
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

cdef Py_ssize_t _MEMO_BYTES

@cython.final
cdef class TokenFilter:
    cdef object stop_words, allowed, stemmer
    cdef Vocabulary seen
    cdef list forms

    cdef void _forget(self)

    @cython.locals(count=Py_ssize_t, kept=Py_ssize_t, i=Py_ssize_t, word=int)
    cdef void rewrite(self, Tokens tokens)

    cdef object _form(self, str word)
