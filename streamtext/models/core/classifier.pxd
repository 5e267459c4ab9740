cimport cython
cimport streamtext.base.machine as machine
cimport streamtext.models.core.example_weight as example_weight
from streamtext.models.core.pipeline cimport Pipeline
from streamtext.models.core.labels cimport Labels
from streamtext.models.results cimport Outcomes, Prediction

cdef Py_ssize_t _ITEMS_PER_LOCK
cdef int _LABEL, _PROBABILITIES, _PREDICTION

cdef class Classifier:
    cdef public Pipeline _pipeline
    cdef public object _upserts
    cdef readonly object _lock
    cdef object _acquire, _release

    @cython.locals(texts=list, labels=list, amounts=list, start=Py_ssize_t, stop=Py_ssize_t)
    cdef void _learn_all(self, object xs, object ys, object weights, object on_error, Outcomes outcomes)

    @cython.locals(i=Py_ssize_t, weight=double)
    cpdef void _learn_range(self, list texts, list labels, list amounts, Py_ssize_t start, Py_ssize_t stop, object on_error, Outcomes outcomes)

    @cython.locals(results=list, start=Py_ssize_t, i=Py_ssize_t)
    cdef list _predict_all(self, object xs, int form, double min_confidence, object on_error)

