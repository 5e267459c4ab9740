cimport cython
from libc cimport math
from streamtext.models.core.example_store cimport ExampleStore
from streamtext.models.core.labels cimport Labels
from streamtext.models.core.learner cimport Scores
cimport streamtext.base.hashing as hashing
from streamtext.text.vocabulary.vector cimport Vector

cdef double _WINDOW, _FEWEST, _MOST, _FEW, _SIGMAS, _ODDS, _UNEVEN, _PASSES
cdef Py_ssize_t _EVEN_BYTES, _CALM

@cython.final
cdef class Replay:
    cdef Labels labels
    cdef ExampleStore store
    cdef double[::1] recent, seen
    cdef double recent_total, seen_total, step, admitted
    cdef Py_ssize_t max_bytes, calm
    cdef unsigned long long draws
    cdef bint uneven

    @cython.locals(share=double, usual=double, noise=double, running=bint, at=Py_ssize_t)
    cdef Py_ssize_t observe(self, Py_ssize_t label) noexcept

    cdef bint settled(self, Py_ssize_t label) noexcept
    cdef void keep(self, Vector vector, Py_ssize_t label, double weight, Scores errors, unsigned long long key)

    @cython.locals(c=Py_ssize_t)
    cdef void note(self, Py_ssize_t index, Scores errors) noexcept

    @cython.locals(c=Py_ssize_t)
    cdef void recall(self, Py_ssize_t index, Vector vector, Scores errors)

    @cython.locals(index=Py_ssize_t)
    cdef void thin(self)

    cdef Py_ssize_t draw(self) noexcept
    cdef double _random(self) noexcept

    @cython.locals(at=Py_ssize_t)
    cdef dict state(self, bint examples)

    @cython.locals(at=Py_ssize_t)
    cdef void restore(self, dict state, object ids, list labels)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
    @cython.locals(at=Py_ssize_t)
    cdef void drop_label(self, Py_ssize_t label)
