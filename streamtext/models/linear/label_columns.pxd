cimport cython
from streamtext.models.core.labels cimport Labels
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

cdef double _RARE
cdef Py_ssize_t _CAP_PER_RARE_BYTE

@cython.final
cdef class LabelColumns:
    cdef Vocabulary vocabulary
    cdef Table table
    cdef Labels labels
    cdef Py_ssize_t count
    cdef int[::1] owners, places

    cdef bint is_due(self, Py_ssize_t label) noexcept
    @cython.locals(n=Py_ssize_t)
    cdef bint _rare_ones_fit(self, Py_ssize_t more) noexcept
    cdef void add(self, Py_ssize_t label)
    @cython.locals(label=Py_ssize_t)
    cdef void release_rare(self)
    cdef void drop_label(self, Py_ssize_t label)
    @cython.locals(n=Py_ssize_t, kept=Py_ssize_t, label=Py_ssize_t, sources="int[::1]")
    cdef void _close_gaps(self, Py_ssize_t dropped)
