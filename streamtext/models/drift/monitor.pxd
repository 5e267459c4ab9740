cimport cython
from libc cimport math
from streamtext.models.results cimport Outcomes

cdef Py_ssize_t _BLOCK, _HISTORY, _KEPT_ALARMS
cdef double _FADE, _SIGMAS

@cython.final
cdef class DriftMonitor:
    cdef readonly Py_ssize_t count
    cdef readonly list latest
    cdef object _plugin, _make, _detector
    cdef list _history
    cdef long long _examples, _previous
    cdef Py_ssize_t _mistakes, _switches

    @cython.locals(i=Py_ssize_t, earlier=Py_ssize_t, label="long long")
    cpdef Py_ssize_t add(self, Outcomes outcomes) except -1
    cdef void _report(self, Py_ssize_t mistakes)
    cdef void _restart_with(self, list history)

@cython.locals(
    total=double, best=double, head=double, before=double, after=double, explained=double,
    split=Py_ssize_t, found=tuple,
)
cdef tuple _likeliest_change(list values)

@cython.final
cdef class SignTest:
    cdef double _lead, _games, _switch_lead, _switch_games
    cdef long long _previous

    @cython.locals(i=Py_ssize_t, gain=int, label="long long")
    cpdef void add(self, Outcomes champion, Outcomes challenger)
