cimport cython
cimport streamtext.models.core.pruning as pruning
from streamtext.models.core.learner cimport Learner
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

@cython.final
cdef class Ranking(Learner):
    cdef Vocabulary vocabulary
    cdef float[::1] of
    cdef int[::1] targets

    cdef void prune(self, Py_ssize_t safe)
