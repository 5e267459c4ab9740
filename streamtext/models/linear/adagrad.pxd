cimport cython
from libc cimport math
cimport streamtext.models.core.fingerprints as fingerprints
from streamtext.models.core.fingerprints cimport Fingerprints
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Learner, Scores
from streamtext.models.linear.label_columns cimport LabelColumns
from streamtext.models.linear.mixer cimport Mixer
from streamtext.models.linear.replay cimport Replay
cimport streamtext.base.buffers as buffers
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

cdef double _FLOOR, _PRESENT, _CURVATURE, _ROUNDING, _BIAS_RATE, _OWN_SHARE, _PRIOR_SHARE, _RATE_GROWTH

cdef Py_ssize_t _REVISIONS_PER_CORRECTION

cdef double _step(double squares, double inverse_rate, double l2) noexcept

cdef class AdaGrad(Learner):
    cdef Table table
    cdef LabelColumns columns
    cdef Replay replay
    cdef Fingerprints fingerprints
    cdef Py_ssize_t live
    cdef bint whole_examples
    cdef Mixer mixer
    cdef Scores biases, bias_squares, errors, entered, margins, by_column
    cdef double[::1] steps
    cdef Vector replayed, latest
    cdef double rate, prior_share, inverse_rate, l2

    @cython.locals(known=Py_ssize_t)
    cdef Py_ssize_t score(self, Vector vector) except -1

    @cython.locals(table=Table, count=Py_ssize_t, i=Py_ssize_t, c=Py_ssize_t, row=Py_ssize_t, value=double, m0=double, m1=double, m2=double, m3=double, inverse_rate=double, l2=double, bias=double, typical=double, known=Py_ssize_t, place=Py_ssize_t, out=Scores)
    cdef Py_ssize_t forward(self, Vector vector) except -1

    @cython.locals(i=Py_ssize_t, total=double, norm=double)
    cdef double self_influence(self) noexcept

    cdef double _norm(self, Vector vector) noexcept

    @cython.locals(revisions=Py_ssize_t, size=double)
    cdef int update(self, Vector vector, Py_ssize_t label, double weight, bint scored) except -1

    @cython.locals(label=Py_ssize_t, weight=double, change=double, place=Py_ssize_t)
    cdef void revise(self, Py_ssize_t index, bint correcting)
    cdef void replayed_errors(self, Py_ssize_t label, double weight, bint correcting)

    @cython.locals(c=Py_ssize_t, self_influence=double)
    cdef void rescore_replayed(self, Py_ssize_t label, double weight)
    cdef void calibrate(self, Py_ssize_t label, double weight) noexcept
    cdef void loss_gradient(self, Py_ssize_t label) noexcept

    @cython.locals(table=Table, count=Py_ssize_t, i=Py_ssize_t, c=Py_ssize_t, row=Py_ssize_t, value=double, size=double,
                   norm=double, square=double, errors=Scores)
    cdef double add(self, Vector vector, double weight) noexcept

    @cython.locals(c=Py_ssize_t, row=Py_ssize_t, place=Py_ssize_t, step=double)
    cdef void effects(self, Py_ssize_t feature, Scores out)

    @cython.locals(c=Py_ssize_t, row=Py_ssize_t, total=double)
    cdef double _size(self, Py_ssize_t feature) noexcept

    cdef double rank(self, Py_ssize_t feature) noexcept
    cdef void release_rare_labels(self)
    @cython.locals(index=Py_ssize_t, notes=Table)
    cdef void give_column(self, Py_ssize_t label)
    @cython.final
    @cython.locals(n=Py_ssize_t)
    cdef Scores _errors_by_column(self)
    cdef void widen(self)

    @cython.locals(feature=Py_ssize_t, at=Py_ssize_t, row=Py_ssize_t, fade=double)
    cdef void halve(self)

    cdef void remap(self, int[::1] targets)

    @cython.locals(c=Py_ssize_t)
    cdef dict state(self, bint examples)

    @cython.locals(c=Py_ssize_t, feature=Py_ssize_t)
    cdef void add_state(self, dict state, object ids, list labels)
    @cython.locals(i=Py_ssize_t, row=Py_ssize_t, absent=Py_ssize_t)
    cdef void _mark_present(self, Vector vector) noexcept
    cdef void use_fingerprints(self, Fingerprints recorded)
    @cython.locals(index=Py_ssize_t, size=double, c=Py_ssize_t)
    cdef bint forget(self, Vector vector, Py_ssize_t label, double weight, bint strict) except -1
    @cython.locals(errors=Scores, table=Table, norm=double, value=double, others=double, step=double, c=Py_ssize_t, i=Py_ssize_t, row=Py_ssize_t, at=Py_ssize_t)
    cdef void _take_out(self, Vector vector, double weight, double size)
    cdef void estimate_errors(self, Py_ssize_t label)
    cdef bint is_gone(self, Py_ssize_t feature, double removed) noexcept
    cpdef Py_ssize_t feature_count(self) except -1
    @cython.locals(feature=Py_ssize_t)
    cdef void _recount(self) noexcept
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
    @cython.locals(c=Py_ssize_t)
    cdef void drop(self, Py_ssize_t label)
