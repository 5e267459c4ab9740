cimport cython
from libc cimport math
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Scores

cdef double START, _LOWEST, _HIGHEST, _PULL, _BIAS_PULL, _GROWTH

@cython.final
cdef class Calibration:
    cdef Labels labels
    cdef double temperature, changes, fitted_mass, slope, curvature
    cdef Py_ssize_t fitted_version, rows
    cdef double[::1] biases, evidence, priors, weights, slopes, curvatures, couplings
    cdef int[::1] truths
    cdef Scores probabilities

    cdef bint stale(self, double more) noexcept
    cdef void begin(self, Py_ssize_t rows)

    @cython.locals(c=Py_ssize_t, at=Py_ssize_t)
    cdef void add(self, Scores evidence, double scale, Py_ssize_t truth, double weight) noexcept

    @cython.locals(c=Py_ssize_t, count=Py_ssize_t, slope=double, curvature=double, step=double, change=double,
                   largest=double, mean=double, row=Py_ssize_t, typical=double, limit=double)
    cdef void fit(self)

    @cython.locals(c=Py_ssize_t, count=Py_ssize_t, row=Py_ssize_t, at=Py_ssize_t, weight=double, mean=double,
                   probability=double, gap=double)
    cdef void _measure(self)

    cdef object state(self)

    @cython.locals(c=Py_ssize_t)
    cdef void restore(self, object state, list labels)
