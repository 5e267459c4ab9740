cimport cython
from libc cimport math
from streamtext.models.counts cimport Counts
from streamtext.models.labels cimport Labels
from streamtext.models.learner cimport Scores
cimport streamtext.text.tokens as keys
from streamtext.text.table cimport Table
from streamtext.text.vector cimport Vector

cdef class Scorer:
    cdef Counts counts
    cdef Labels labels
    cdef double alpha, steepest, spread
    cdef bint share, plain, graded
    cdef Py_ssize_t prepared
    cdef double[::1] slopes, offsets, bases, products, trusts
    cdef long long[::1] rows

    @cython.locals(c=Py_ssize_t)
    cdef void refresh(self)

    @cython.locals(alpha=double)
    cdef void prepare(self, Py_ssize_t c)
    cdef double smoothing(self, double part, double whole) noexcept

    @cython.locals(
        table=Table, count=Py_ssize_t, known=Py_ssize_t, i=Py_ssize_t, c=Py_ssize_t, row=Py_ssize_t,
        waiting=Py_ssize_t, steepest=double, total=double, value=double, bound=double, amount=double, spread=double,
    )
    cdef Py_ssize_t evidence(self, Vector vector, Scores out) except -1

    @cython.final
    cdef inline double trust(self, Py_ssize_t feature) noexcept
    cdef double factor(self, Py_ssize_t feature, Py_ssize_t c) noexcept

    @cython.final
    @cython.locals(
        table=Table, c=Py_ssize_t, i=Py_ssize_t, at=Py_ssize_t, trust=double,
        s0=double, s1=double, s2=double, s3=double, p0=double, p1=double, p2=double, p3=double,
    )
    cdef void _multiply(self, Py_ssize_t waiting) noexcept

    @cython.final
    @cython.locals(c=Py_ssize_t)
    cdef void _flush(self, Scores out) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void effects(self, Py_ssize_t feature, Scores out)

    cdef void leaving(self, Vector vector, Py_ssize_t label)
    cdef void entered(self, Vector vector, Py_ssize_t label)

cdef class Goml(Scorer):
    cdef void prepare(self, Py_ssize_t c)

cdef class Complement(Scorer):
    @cython.locals(others=double, alpha=double)
    cdef void prepare(self, Py_ssize_t c)
    cdef double factor(self, Py_ssize_t feature, Py_ssize_t c) noexcept
