cimport cython
from libc cimport math
from streamtext.models.bayes.count_rows cimport CountRows
from streamtext.models.bayes.counts cimport Counts
from streamtext.models.bayes.scorers cimport Scorer
from streamtext.text.vocabulary.vector cimport Vector

cdef Py_ssize_t _DENSE

cdef class Bernoulli(Scorer):
    cdef double[::1] few, room
    cdef list many
    cdef Py_ssize_t generation

    @cython.locals(alpha=double, mass=double, room=double, total=double, n=Py_ssize_t, features=double, many=dict)
    cdef int prepare(self, Py_ssize_t c) except -1

    @cython.locals(n=double)
    cdef double factor(self, Py_ssize_t feature, Py_ssize_t c) noexcept

    @cython.locals(feature=Py_ssize_t, at=Py_ssize_t, rows=CountRows)
    cdef void _survey(self)

    cdef int leaving(self, Vector vector, Py_ssize_t label) except -1
    cdef int entered(self, Vector vector, Py_ssize_t label) except -1

    @cython.locals(i=Py_ssize_t)
    cdef void _follow(self, Vector vector, Py_ssize_t label, double change)

    @cython.locals(whole=Py_ssize_t, part=double)
    cdef int _record(self, Py_ssize_t c, double count, double change) except -1

    @cython.locals(many=dict, features=double)
    cdef int _bump(self, Py_ssize_t c, Py_ssize_t count, double change) except -1
