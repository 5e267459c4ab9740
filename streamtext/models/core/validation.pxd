cimport cython

cimport streamtext.models.core.example_weight as example_weight
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.pipeline cimport Pipeline

@cython.final
cdef class Validator:
    cdef Pipeline pipeline
    cdef Labels labels
    cdef list learned

    @cython.locals(label=Py_ssize_t)
    cpdef void learn_one(self, object x, object y, object weight)
    @cython.locals(label=Py_ssize_t, found=Py_ssize_t)
    cpdef void unlearn(self, object x, object y, object weight)
    cdef void _own_labels(self)
