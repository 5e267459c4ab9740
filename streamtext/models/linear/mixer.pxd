cimport cython
from libc cimport math
from streamtext.models.core.learner cimport Scores

cdef double _RATE

@cython.final
cdef class Mixer:
    cdef double[::1] weights, squares, inputs
    cdef Py_ssize_t size, stride
    cdef Scores errors

    @cython.locals(c=Py_ssize_t)
    cdef void put(self, Py_ssize_t k, Scores scores, Py_ssize_t count) noexcept

    @cython.locals(k=Py_ssize_t, c=Py_ssize_t)
    cdef void mix(self, Scores out, Py_ssize_t count) noexcept

    @cython.locals(k=Py_ssize_t, c=Py_ssize_t, slope=double, step=double)
    cdef void learn(self, Scores mixed, Py_ssize_t count, Py_ssize_t label, double weight) noexcept

    @cython.locals(k=Py_ssize_t)
    cdef dict state(self)

    @cython.locals(k=Py_ssize_t)
    cdef void restore(self, dict state)
