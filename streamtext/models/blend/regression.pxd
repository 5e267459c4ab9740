cimport cython

from streamtext.models.bayes.naive_bayes cimport NaiveBayesLearner
from streamtext.models.core.learner cimport Scores
from streamtext.models.linear.adagrad cimport AdaGrad
from streamtext.models.linear.mixer cimport Mixer
from streamtext.text.vocabulary.vector cimport Vector

cdef Py_ssize_t _REGRESSION, _NAIVE_BAYES
cdef double _SOLO_SCALE, _REGRESSION_WEIGHT, _NAIVE_BAYES_WEIGHT

cdef class MixedRegression(AdaGrad):
    cdef Scores mixed
    cdef NaiveBayesLearner bayes

    cdef void replayed_errors(self, Py_ssize_t label, double weight, bint correcting)
    cdef bint is_gone(self, Py_ssize_t feature, double removed) noexcept
    cdef Py_ssize_t score(self, Vector vector) except -1
    cdef void calibrate(self, Py_ssize_t label, double weight) noexcept
    @cython.locals(share=double, mixer=Mixer)
    cdef void rescore_replayed(self, Py_ssize_t label, double weight)
    @cython.locals(c=Py_ssize_t)
    cdef void loss_gradient(self, Py_ssize_t label) noexcept
