cimport cython
from libc cimport math
from streamtext.models.results cimport Outcomes

cdef Py_ssize_t _BINS, _ROW
cdef double _LEAST

@cython.final
cdef class OutcomeCounts:
    cdef readonly long long examples, correct
    cdef long long repeats, previous, labelled
    cdef Py_ssize_t most_pairs, width
    cdef bint multi
    cdef double loss
    cdef double[::1] bins
    cdef long long[::1] rows
    cdef dict pairs

    @cython.locals(
        i=Py_ssize_t, at=Py_ssize_t, label="long long", right=bint, confidence=double,
        likelihood=double,
    )
    cpdef void add(self, Outcomes outcomes)

    @cython.locals(pair=object, seen="long long")
    cdef bint _count(self, long long truth, long long choice) except -1
    cdef bint _count_sets(self, object truth, object choice) except -1
    cdef inline void _bump(self, Py_ssize_t label, Py_ssize_t column)
    cdef void _widen(self, Py_ssize_t width)

    @cython.locals(i=Py_ssize_t)
    cpdef void restore(self, dict state)
