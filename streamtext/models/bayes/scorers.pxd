cimport cython
from libc cimport math
cimport streamtext.models.bayes.count_rows as count_rows
from streamtext.models.bayes.count_rows cimport CountRows
from streamtext.models.bayes.counts cimport Counts
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Scores
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

cdef double _TOKEN_TRUST, _NGRAM_TRUST, _RARE, _SHRINK, _LOG_SHRUNK

cdef class Scorer:
    cdef Counts counts
    cdef Labels labels
    cdef double alpha, spread
    cdef bint share, plain, graded
    cdef Py_ssize_t prepared, factors_at_once, common_labels
    cdef long long[::1] full, pairs
    cdef double[::1] slopes, offsets, bases, products

    @cython.final
    @cython.locals(c=Py_ssize_t, largest=double)
    cdef int refresh(self) except -1

    @cython.locals(alpha=double)
    cdef int prepare(self, Py_ssize_t c) except -1
    cdef double smoothing(self, double part, double whole) noexcept

    @cython.final
    @cython.locals(known=Py_ssize_t, i=Py_ssize_t, c=Py_ssize_t, singles=Py_ssize_t, value=double, amount=double)
    cdef Py_ssize_t evidence(self, Vector vector, Scores out) except -1

    @cython.final
    cdef inline double trust(self, Py_ssize_t feature) noexcept
    cdef double factor(self, Py_ssize_t feature, Py_ssize_t c) noexcept

    @cython.final
    @cython.locals(
        c=Py_ssize_t, i=Py_ssize_t, at=Py_ssize_t,
        s0=double, s1=double, s2=double, s3=double, p0=double, p1=double, p2=double, p3=double,
    )
    cdef inline void _multiply_full(self, double[::1] cells, Py_ssize_t count, double trust) noexcept

    @cython.final
    @cython.locals(full=Py_ssize_t, pairs=Py_ssize_t, is_short=Py_ssize_t, bits=Py_ssize_t, mask=Py_ssize_t, i=Py_ssize_t, cell=Py_ssize_t, single=Py_ssize_t, c=Py_ssize_t, at=Py_ssize_t, size=Py_ssize_t, pair=Py_ssize_t, slope=double, rows=CountRows, table=Table)
    cdef inline void _multiply_pooled(self, Vector vector, Py_ssize_t start, Py_ssize_t stop, double trust) noexcept

    @cython.final
    @cython.locals(c=Py_ssize_t, common=Py_ssize_t, largest=double)
    cdef void _count_common_labels(self) noexcept

    @cython.final
    @cython.locals(c=Py_ssize_t, i=Py_ssize_t, stop=Py_ssize_t, fetched=Py_ssize_t, table=Table)
    cdef void _multiply(self, Vector vector, Py_ssize_t start, Py_ssize_t end, double trust, Scores out) noexcept

    @cython.final
    @cython.locals(known=int, old=int, i=Py_ssize_t)
    cdef Py_ssize_t _count_known(self, Vector vector) noexcept

    @cython.final
    @cython.locals(c=Py_ssize_t)
    cdef void _include(self, Py_ssize_t feature, double value, Scores out) noexcept

    @cython.final
    cdef void _flush(self, Py_ssize_t c, Scores out) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void effects(self, Py_ssize_t feature, Scores out)

    cdef int leaving(self, Vector vector, Py_ssize_t label) except -1
    cdef int entered(self, Vector vector, Py_ssize_t label) except -1

cdef class Goml(Scorer):
    cdef int prepare(self, Py_ssize_t c) except -1

cdef class Complement(Scorer):
    @cython.locals(others=double, alpha=double)
    cdef int prepare(self, Py_ssize_t c) except -1
    cdef double factor(self, Py_ssize_t feature, Py_ssize_t c) noexcept
