cimport cython
from libc cimport math
from streamtext.models.bayes.bernoulli cimport Bernoulli
from streamtext.models.bayes.calibration cimport Calibration
from streamtext.models.bayes.count_rows cimport CountRows
from streamtext.models.bayes.counts cimport Counts
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Learner, Scores
from streamtext.models.bayes.sample cimport Sample
from streamtext.models.bayes.scorers cimport Complement, Goml, Scorer
cimport streamtext.base.hashing as hashing
from streamtext.text.scanner cimport Scanner
from streamtext.text.vocabulary.vector cimport Vector

cdef class NaiveBayesLearner(Learner):
    cdef Counts counts
    cdef Scorer scorer
    cdef Sample sample
    cdef readonly Calibration calibration
    cdef Vector held_out
    cdef bint calibrated, binary

    @cython.locals(known=Py_ssize_t, c=Py_ssize_t, gain=double)
    cdef Py_ssize_t score(self, Vector vector) except -1

    @cython.final
    cdef int refresh(self) except -1
    cdef double refit_size(self, double examples) noexcept
    @cython.final
    cdef inline double _scale(self) noexcept

    @cython.locals(work=Py_ssize_t, rank=Py_ssize_t, index=Py_ssize_t, label=Py_ssize_t, weight=double, mass=double, vector=Vector)
    cdef void _refit(self)

    cdef int update(self, Vector vector, Py_ssize_t label, double weight, bint scored) except -1

    @cython.locals(whole=bint)
    cdef bint forget(self, Vector vector, Py_ssize_t label, double weight, bint strict) except -1

    @cython.final
    cdef inline void _as_presence(self, Vector vector) noexcept

    cdef bint take(self, Vector vector, Py_ssize_t label, double weight) except -1
    cdef void give_back(self, Vector vector, Py_ssize_t label)
    @cython.final
    cdef unsigned long long _key(self, Py_ssize_t label) noexcept
    cdef void effects(self, Py_ssize_t feature, Scores out)
    cdef double rank(self, Py_ssize_t feature) noexcept
    @cython.locals(at=Py_ssize_t, rows=CountRows)
    cdef list label_counts(self, Py_ssize_t feature)
    cdef void widen(self)
    cdef void drop(self, Py_ssize_t label)
    cdef void halve(self)
    cdef void remap(self, int[::1] targets)
    cdef dict state(self, bint examples)
    cdef void add_state(self, dict state, object ids, list labels)
    cpdef Py_ssize_t feature_count(self) except -1
    cdef void note_renaming(self)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
