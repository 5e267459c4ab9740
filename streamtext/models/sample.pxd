cimport cython
cimport streamtext.models.learner as learner
from streamtext.models.examples cimport ExampleStore
from streamtext.text.vector cimport Vector

cdef Py_ssize_t SIZE, _SLACK
cdef unsigned long long _ANY

@cython.final
cdef class Sample:
    cdef ExampleStore store
    cdef dict places
    cdef unsigned long long threshold
    cdef Py_ssize_t most, halvings

    @cython.locals(index=Py_ssize_t)
    cdef void offer(self, Vector vector, Py_ssize_t label, double weight, unsigned long long key)

    @cython.locals(index=Py_ssize_t)
    cdef void withdraw(self, unsigned long long key, double weight)

    @cython.locals(index=Py_ssize_t)
    cdef void trim(self)

    @cython.locals(index=Py_ssize_t)
    cdef void reindex(self)

    @cython.locals(index=Py_ssize_t)
    cdef void halve(self)

    cdef dict state(self, bint examples)

    @cython.locals(index=Py_ssize_t, first=Py_ssize_t)
    cdef void absorb(self, dict state, object ids, list labels)
