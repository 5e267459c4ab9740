cimport cython
from libc cimport math
from streamtext.models.results cimport Outcomes

cdef Py_ssize_t _BINS, _MOST_LABELS
cdef double _STEP

@cython.locals(odds=double, place=Py_ssize_t)
cdef Py_ssize_t _bin(double probability) noexcept

@cython.final
cdef class Roc:
    cdef long long examples
    cdef Py_ssize_t width
    cdef long long[::1] counts

    @cython.locals(i=Py_ssize_t, label=Py_ssize_t, width=Py_ssize_t, probabilities=list)
    cpdef void add(self, Outcomes outcomes)

    @cython.locals(place=Py_ssize_t)
    cdef void _positive(self, Py_ssize_t label, list probabilities)

    @cython.locals(
        place=Py_ssize_t, positives=double, negatives=double, area=double, tp=double, fp=double,
        drawn=double, found=double, wrong=double, reach=double, points=list,
    )
    cpdef tuple curve(self, Py_ssize_t label)
