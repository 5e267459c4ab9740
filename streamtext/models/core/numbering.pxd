cimport cython
from streamtext.models.results cimport Outcomes

@cython.final
cdef class Numbering:
    cdef readonly list names
    cdef readonly bint exact
    cdef dict _by_key
    cdef list _last, _targets
    cdef bint _same

    @cython.locals(aligned=Outcomes, probabilities=list, row=list, i=Py_ssize_t)
    cpdef Outcomes align(self, Outcomes outcomes)

    @cython.locals(kept=Py_ssize_t, most=Py_ssize_t)
    cdef void _follow(self, list labels)

    @cython.locals(result=list)
    cdef list _renumbered(self, list numbers)

