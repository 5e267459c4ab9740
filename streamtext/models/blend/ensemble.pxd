cimport cython

from streamtext.models.core.fingerprints cimport Fingerprints
from streamtext.models.core.learner cimport Learner, Scores
from streamtext.models.linear.mixer cimport Mixer
from streamtext.text.vocabulary.vector cimport Vector

cdef class Ensemble(Learner):
    cdef list names, members
    cdef Learner counter
    cdef Mixer mixer
    cdef Scores member_effects

    @cython.locals(known=Py_ssize_t, found=Py_ssize_t, slot=Py_ssize_t, member=Learner)
    cdef Py_ssize_t score(self, Vector vector) except -1
    @cython.locals(member=Learner)
    cdef int update(self, Vector vector, Py_ssize_t label, double weight, bint scored) except -1
    @cython.locals(c=Py_ssize_t, slot=Py_ssize_t, member=Learner)
    cdef void effects(self, Py_ssize_t feature, Scores out)
    cdef double rank(self, Py_ssize_t feature) noexcept
    cdef list label_counts(self, Py_ssize_t feature)
    @cython.locals(member=Learner)
    cdef void release_rare_labels(self)
    @cython.locals(member=Learner, total=double)
    cdef double refit_size(self, double examples) noexcept
    @cython.locals(member=Learner)
    cdef void widen(self)
    @cython.locals(member=Learner)
    cdef void halve(self)
    @cython.locals(member=Learner)
    cdef void remap(self, int[::1] targets)
    @cython.locals(member=Learner)
    cdef dict state(self, bint examples)
    @cython.locals(member=Learner)
    cdef void add_state(self, dict state, object ids, list labels)
    @cython.locals(member=Learner)
    cdef void use_fingerprints(self, Fingerprints recorded)
    @cython.locals(member=Learner)
    cdef bint forget(self, Vector vector, Py_ssize_t label, double weight, bint strict) except -1
    @cython.locals(member=Learner)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
    @cython.locals(member=Learner)
    cdef void drop(self, Py_ssize_t label)
    cpdef Py_ssize_t feature_count(self) except -1
    cdef void note_renaming(self)
