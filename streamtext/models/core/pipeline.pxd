cimport cython
from libc cimport math
cimport streamtext.models.core.example_weight as example_weight
cimport streamtext.models.core.pruning as pruning
cimport streamtext.base.hashing as hashing
from streamtext.models.core.fingerprints cimport Fingerprints
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Learner, Scores
from streamtext.models.results cimport Outcomes, Prediction
from streamtext.text.scanner cimport Scanner
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary



cdef class Pipeline:
    cdef readonly Scanner scanner
    cdef readonly Vocabulary vocabulary
    cdef readonly Labels labels
    cdef readonly Learner learner
    cdef readonly object settings
    cdef readonly Py_ssize_t budget
    cdef public list inexact, readers
    cdef public double age
    cdef double half_life
    cdef Scores logits, probabilities, logit_offsets
    cdef Py_ssize_t known
    cdef readonly Fingerprints fingerprints
    cdef bint changing
    cdef readonly bint multi
    cdef bint has_offsets, drops_prior

    @cython.final
    cdef inline int require_whole(self) except -1
    @cython.final
    cdef inline int begin_change(self) except -1
    @cython.locals(label=Py_ssize_t)
    cdef int learn(self, object x, object y, double weight, Outcomes outcomes) except -1
    @cython.locals(vector=Vector, scored=bint, amount=double, tested=Py_ssize_t)
    cdef int _learn_scanned(self, object y, Py_ssize_t label, double weight, Outcomes outcomes) except -1
    @cython.final
    @cython.locals(quanta="unsigned long long")
    cdef unsigned long long _fingerprint(self, double weight) except? 0
    @cython.final
    cdef inline int scan_and_score(self, object x) except -1
    cpdef bint has_choice(self) except -1
    @cython.locals(c=Py_ssize_t)
    cdef void follow_labels(self)

    @cython.locals(label=Py_ssize_t)
    cdef Py_ssize_t find(self, object y, Labels labels) except -2
    cdef Py_ssize_t admit(self, object y, Labels labels) except -1
    cdef int tally(self, Py_ssize_t label, double amount) except -1

    @cython.locals(label=Py_ssize_t, place=Py_ssize_t, c=Py_ssize_t, vector=Vector, hashed="unsigned long long")
    cpdef bint unlearn(self, object x, object y, object weight) except -1

    @cython.locals(label=Py_ssize_t)
    cdef Labels test(self, object x, object y, Outcomes outcomes, Labels labels)

    @cython.locals(best=Py_ssize_t, c=Py_ssize_t)
    cdef int record(self, Outcomes outcomes, Py_ssize_t label, Py_ssize_t tested) except -1

    @cython.locals(c=Py_ssize_t)
    cdef int score(self, Vector vector) except -1

    @cython.locals(c=Py_ssize_t)
    cdef void _add_offsets(self) noexcept

    cdef double prior(self, Py_ssize_t c) noexcept
    cdef void normalise(self, Py_ssize_t count) noexcept
    cdef object predict(self, object x)

    @cython.locals(c=Py_ssize_t, probabilities=dict)
    cdef dict predict_proba(self, object x)

    @cython.locals(prediction=Prediction)
    cdef Prediction answer(self, object x, double min_confidence)

    @cython.locals(best=Py_ssize_t)
    cdef int decide(self, Prediction prediction) except -1

    cdef int add_fingerprint(self, Py_ssize_t label, unsigned long long hashed) except -1
    @cython.locals(place=Py_ssize_t)
    cdef Py_ssize_t find_fingerprint(self, Py_ssize_t label, unsigned long long hashed) except -2
    @cython.locals(place=Py_ssize_t)
    cdef void remove_example(self, Py_ssize_t label, double weight)
    cdef Py_ssize_t find_known(self, object y, Labels labels) except -2
    cdef tuple numbers_of(self, Py_ssize_t label)
    cdef double weight_held(self, Py_ssize_t label) noexcept
    cpdef Py_ssize_t unrecorded(self) except? -1
    @cython.locals(target=Py_ssize_t)
    cpdef void rename_label(self, Py_ssize_t label, object new)
    cpdef void check_relabel(self, object new, Labels labels)
    cdef Py_ssize_t check_unlearn(self, object x, object y, object weight, Labels labels) except -2
    cpdef void materialise(self)
    cpdef Py_ssize_t add_label(self, object y) except -1
    cpdef void drop_label(self, Py_ssize_t label)

    @cython.locals(used=Py_ssize_t, target=Py_ssize_t)
    cpdef void shrink(self)

    @cython.locals(c=Py_ssize_t)
    cpdef void decay(self, double examples)

    cpdef void mark(self, str reason)
