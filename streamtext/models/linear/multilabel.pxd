cimport cython
from libc cimport math
from streamtext.models.linear.adagrad cimport AdaGrad
from streamtext.models.core.pipeline cimport Pipeline
cimport streamtext.models.core.fingerprints as fingerprints
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Learner, Scores
from streamtext.models.results cimport Outcomes, Prediction
from streamtext.text.vocabulary.vector cimport Vector

cdef double _sigmoid(double logit) noexcept

cdef class OneVsRest(AdaGrad):
    cdef Scores targets
    cdef tuple chosen

    @cython.locals(c=Py_ssize_t)
    cdef int update(self, Vector vector, Py_ssize_t label, double weight, bint scored) except -1

    @cython.locals(c=Py_ssize_t)
    cdef void rescore_replayed(self, Py_ssize_t label, double weight)

    @cython.locals(c=Py_ssize_t)
    cdef void _set_targets(self)
    cdef void estimate_errors(self, Py_ssize_t label)
    cdef void calibrate(self, Py_ssize_t label, double weight) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void loss_gradient(self, Py_ssize_t label) noexcept

cdef class MultiLabelPipeline(Pipeline):
    cdef OneVsRest one_vs_rest
    cdef dict fresh

    cdef Py_ssize_t find(self, object y, Labels labels) except -2
    cdef Py_ssize_t admit(self, object y, Labels labels) except -1

    @cython.locals(c=Py_ssize_t)
    cdef int tally(self, Py_ssize_t label, double amount) except -1

    @cython.locals(c=Py_ssize_t)
    cdef int record(self, Outcomes outcomes, Py_ssize_t label, Py_ssize_t tested) except -1

    @cython.locals(without=double)
    cdef double prior(self, Py_ssize_t c) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void normalise(self, Py_ssize_t count) noexcept

    cdef object predict(self, object x)
    cpdef bint has_choice(self) except -1
    cdef int decide(self, Prediction prediction) except -1

    @cython.locals(c=Py_ssize_t)
    cdef tuple _likely(self, Py_ssize_t count)

    @cython.locals(c=Py_ssize_t, probability=double)
    cdef double _probability_of(self, tuple chosen, Py_ssize_t count)
    cdef void _choose(self, object y, Labels labels)
    cdef int add_fingerprint(self, Py_ssize_t label, unsigned long long hashed) except -1
    @cython.locals(place=Py_ssize_t, c=Py_ssize_t)
    cdef Py_ssize_t find_fingerprint(self, Py_ssize_t label, unsigned long long hashed) except -2
    @cython.locals(place=Py_ssize_t, c=Py_ssize_t)
    cdef void remove_example(self, Py_ssize_t label, double weight)
    cdef Py_ssize_t find_known(self, object y, Labels labels) except -2
    cdef tuple numbers_of(self, Py_ssize_t label)
    cdef double weight_held(self, Py_ssize_t label) noexcept
    cpdef Py_ssize_t unrecorded(self) except? -1
