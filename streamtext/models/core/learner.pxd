cimport cython
from libc cimport math
from streamtext.models.core.fingerprints cimport Fingerprints
from streamtext.models.core.labels cimport Labels
from streamtext.text.scanner cimport Scanner
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

@cython.final
cdef class Scores:
    cdef double[::1] of

    @cython.locals(c=Py_ssize_t)
    cdef void copy(self, Scores other, Py_ssize_t count) noexcept

    @cython.locals(c=Py_ssize_t, best=Py_ssize_t, top=double)
    cdef Py_ssize_t argmax(self, Py_ssize_t count) noexcept
    @cython.locals(c=Py_ssize_t, top=double, total=double)
    cdef void softmax(self, Scores logits, Py_ssize_t count) noexcept

cdef class Learner:
    cdef readonly Labels labels
    cdef readonly Scanner scanner
    cdef Scores scores
    cdef readonly Table counted
    cdef double gain
    cdef bint has_prior, has_counts

    cdef Py_ssize_t score(self, Vector vector) except -1
    cdef int update(self, Vector vector, Py_ssize_t label, double weight, bint scored) except -1
    cdef bint forget(self, Vector vector, Py_ssize_t label, double weight, bint strict) except -1
    cdef void effects(self, Py_ssize_t feature, Scores out)
    cdef double rank(self, Py_ssize_t feature) noexcept
    cdef double frequency(self, Py_ssize_t feature) noexcept
    cdef list label_counts(self, Py_ssize_t feature)
    cdef void release_rare_labels(self)
    cdef double refit_size(self, double examples) noexcept
    cdef void widen(self)
    cdef void drop(self, Py_ssize_t label)
    cdef void halve(self)
    cdef void remap(self, int[::1] targets)
    cdef dict state(self, bint examples)
    cdef void add_state(self, dict state, object ids, list labels)
    cdef void use_fingerprints(self, Fingerprints recorded)
    cpdef Py_ssize_t feature_count(self) except -1
    cdef void note_renaming(self)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
