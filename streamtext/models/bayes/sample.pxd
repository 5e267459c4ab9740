cimport cython
cimport streamtext.models.core.example_weight as example_weight
from streamtext.models.core.example_store cimport ExampleStore
from streamtext.text.vocabulary.vector cimport Vector

cdef Py_ssize_t SIZE, _SLACK
cdef unsigned long long _ANY

@cython.final
cdef class Sample:
    cdef ExampleStore store
    cdef int[::1] order
    cdef bint renamed
    cdef unsigned long long threshold
    cdef Py_ssize_t size, most, halvings

    @cython.locals(rank=Py_ssize_t)
    cdef void offer(self, Vector vector, Py_ssize_t label, double weight, unsigned long long key)

    @cython.locals(rank=Py_ssize_t, index=Py_ssize_t)
    cdef void withdraw(self, Vector vector, Py_ssize_t label, double weight, unsigned long long key)

    @cython.locals(low=Py_ssize_t, size=Py_ssize_t, half=Py_ssize_t)
    cdef Py_ssize_t _rank(self, unsigned long long key) noexcept

    cdef bint _has(self, Py_ssize_t rank, unsigned long long key) noexcept

    @cython.locals(at=Py_ssize_t)
    cdef void _insert(self, Py_ssize_t rank, int index) noexcept

    @cython.locals(targets="int[::1]", kept=Py_ssize_t, rank=Py_ssize_t)
    cdef void compact(self)

    cdef void remap(self, int[::1] targets)
    cdef void drop_label(self, Py_ssize_t label)

    @cython.locals(index=Py_ssize_t)
    cdef void halve(self)

    cdef dict state(self, bint examples)

    @cython.locals(index=Py_ssize_t, rank=Py_ssize_t, key="unsigned long long")
    cdef void add_state(self, dict state, object ids, list labels)
