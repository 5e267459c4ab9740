cimport cython
from libc cimport math
from streamtext.models.gradient cimport Gradient
from streamtext.models.kernel cimport Kernel
from streamtext.models.labels cimport Labels
from streamtext.models.learner cimport Learner, Scores
from streamtext.models.results cimport Outcomes, Prediction
from streamtext.text.vector cimport Vector

cdef double _sigmoid(double logit) noexcept

cdef class Sigmoids(Gradient):
    cdef Scores targets
    cdef tuple chosen

    @cython.locals(c=Py_ssize_t)
    cdef void update(self, Vector vector, Py_ssize_t label, double weight, bint scored)

    @cython.locals(c=Py_ssize_t)
    cdef void reconsider(self, Py_ssize_t label, double weight)

    cdef void calibrate(self, Py_ssize_t label, double weight) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void blame(self, Py_ssize_t label) noexcept

cdef class SetKernel(Kernel):
    cdef Sigmoids sigmoids
    cdef dict fresh

    cdef Py_ssize_t find(self, object y, Labels labels) except -2
    cdef Py_ssize_t admit(self, object y, Labels labels) except -1

    @cython.locals(c=Py_ssize_t)
    cdef void tally(self, Py_ssize_t label, double amount)

    @cython.locals(c=Py_ssize_t)
    cdef void record(self, Outcomes outcomes, Py_ssize_t label, Py_ssize_t tested)

    @cython.locals(without=double)
    cdef double prior(self, Py_ssize_t c) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void normalise(self, Py_ssize_t count) noexcept

    cdef object choose(self, object x)
    cpdef bint has_choice(self) except -1
    cdef void decide(self, Prediction prediction)

    @cython.locals(c=Py_ssize_t)
    cdef tuple _likely(self, Py_ssize_t count)

    @cython.locals(c=Py_ssize_t, chance=double)
    cdef double _chance_of(self, tuple chosen, Py_ssize_t count)
