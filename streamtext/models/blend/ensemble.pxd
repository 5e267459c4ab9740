cimport cython
from streamtext.models.bayes.naive_bayes cimport NaiveBayesLearner
from streamtext.models.linear.adagrad cimport AdaGrad
from streamtext.models.core.learner cimport Scores
from streamtext.models.linear.mixer cimport Mixer
from streamtext.text.vocabulary.vector cimport Vector

cdef double _SOLO, _ALONE, _BESIDE

cdef class Ensemble(AdaGrad):
    cdef NaiveBayesLearner bayes
    cdef Scores other
    cdef double linear_gain

    @cython.locals(known=Py_ssize_t)
    cdef Py_ssize_t score(self, Vector vector) except -1

    cdef void update(self, Vector vector, Py_ssize_t label, double weight, bint scored)

    @cython.locals(share=double)
    cdef void rescore_replayed(self, Py_ssize_t label, double weight)

    @cython.locals(c=Py_ssize_t)
    cdef void loss_gradient(self, Py_ssize_t label) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void effects(self, Py_ssize_t feature, Scores out)

    cdef double rank(self, Py_ssize_t feature) noexcept
    cdef Py_ssize_t growth(self, Py_ssize_t labels) noexcept
    cdef double refit_cost(self, double examples) noexcept
    cdef void widen(self)
    cdef void halve(self)
    cdef void remap(self, int[::1] targets)
    cdef dict state(self, bint examples)
    cdef void add_state(self, dict state, object ids, list labels)
