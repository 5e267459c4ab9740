cimport cython
from streamtext.evaluation.tally cimport Tally
from streamtext.models cimport numbering as numberings
from streamtext.models.drift cimport Monitor
from streamtext.models.numbering cimport Numbering
from streamtext.models.results cimport Outcomes

cdef Py_ssize_t _MOST_DEPARTED, _SLACK

cdef class Scoreboard:
    cdef Tally _tally
    cdef Numbering _numbering
    cdef Outcomes _window
    cdef Monitor _monitor
    cdef object _drift

    cpdef void add(self, Outcomes outcomes)
    cdef Outcomes _trim(self)
