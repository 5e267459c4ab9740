cimport cython
from streamtext.metrics.outcome_counts cimport OutcomeCounts
from streamtext.models.drift.monitor cimport DriftMonitor
from streamtext.models.core.numbering cimport Numbering
from streamtext.models.results cimport Outcomes

cdef Py_ssize_t _MOST_DEPARTED, _SLACK

cdef class StreamMetrics:
    cdef OutcomeCounts _counts
    cdef Numbering _numbering
    cdef Outcomes _window
    cdef DriftMonitor _monitor
    cdef object _drift

    cpdef void add(self, Outcomes outcomes)
    cdef Outcomes _trim(self)
