cimport cython
from streamtext.models cimport pruning
from streamtext.models.learner cimport Learner
from streamtext.text.vocabulary cimport Vocabulary

@cython.final
cdef class Ranking(Learner):
    cdef Vocabulary vocabulary
    cdef float[::1] of
    cdef int[::1] targets

    cdef void prune(self, Py_ssize_t safe)
