cimport cython
from streamtext.models.bayes cimport Bayes
from streamtext.models.gradient cimport Gradient
from streamtext.models.learner cimport Scores
from streamtext.models.mixer cimport Mixer
from streamtext.text.vector cimport Vector

cdef double _SOLO, _ALONE, _BESIDE

cdef class Blended(Gradient):
    cdef Bayes bayes
    cdef Scores other
    cdef double linear_gain

    @cython.locals(known=Py_ssize_t)
    cdef Py_ssize_t score(self, Vector vector) except -1

    cdef void update(self, Vector vector, Py_ssize_t label, double weight, bint scored)

    @cython.locals(share=double)
    cdef void reconsider(self, Py_ssize_t label, double weight)

    @cython.locals(c=Py_ssize_t)
    cdef void blame(self, Py_ssize_t label) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void effects(self, Py_ssize_t feature, Scores out)

    cdef double rank(self, Py_ssize_t feature) noexcept
    cdef Py_ssize_t growth(self, Py_ssize_t labels) noexcept
    cdef double refit_cost(self, double examples) noexcept
    cdef void widen(self)
    cdef void halve(self)
    cdef void remap(self, int[::1] targets)
    cdef dict state(self, bint examples)
    cdef void absorb(self, dict state, object ids, list labels)
