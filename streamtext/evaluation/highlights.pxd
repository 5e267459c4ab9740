cimport cython
from streamtext.models.results cimport Outcomes

cdef Py_ssize_t _POINTS, _MISTAKES, _SHOWN

@cython.final
cdef class Curve:
    cdef long long stretch, examples, correct
    cdef list done

    @cython.locals(i=Py_ssize_t)
    cpdef void add(self, Outcomes outcomes)

@cython.final
cdef class Mistakes:
    cdef readonly double floor
    cdef list _heap
    cdef long long _seen

    @cython.locals(i=Py_ssize_t, confidence=double)
    cpdef void add(self, Outcomes outcomes, list documents, object explain)
