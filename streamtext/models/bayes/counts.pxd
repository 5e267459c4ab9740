cimport cython
cimport streamtext.text.vocabulary.columns as columns
from streamtext.models.bayes.count_rows cimport CountRows
cimport streamtext.models.core.example_weight as example_weight
from streamtext.models.core.labels cimport Labels
cimport streamtext.base.buffers as buffers
from streamtext.text.vocabulary.json_items cimport JsonItems
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

@cython.final
cdef class Counts:
    cdef readonly Labels labels
    cdef Vocabulary vocabulary
    cdef Table table
    cdef CountRows rows
    cdef double[::1] tokens, amounts
    cdef double all_tokens
    cdef Py_ssize_t live, version, generation

    cdef double total(self, Py_ssize_t feature) noexcept
    cdef double of(self, Py_ssize_t feature, Py_ssize_t label) noexcept

    @cython.locals(fresh=Py_ssize_t, i=Py_ssize_t, added=double)
    cdef int add(self, Vector vector, Py_ssize_t label, double weight) except -1

    cdef bint take(self, Vector vector, Py_ssize_t label, double weight) except -1
    cdef void give_back(self, Vector vector, Py_ssize_t label)

    @cython.locals(i=Py_ssize_t)
    cdef void keep_taken(self, Vector vector)

    @cython.locals(i=Py_ssize_t)
    cdef void _hold(self, Vector vector, double weight)

    @cython.locals(
        i=Py_ssize_t, fresh=Py_ssize_t, whole=bint, added=double,
        wanted=double, change=double,
    )
    cdef bint _shift(self, Vector vector, Py_ssize_t label, double sign) except -1

    cdef inline void _total(self, Py_ssize_t label, double added, Py_ssize_t fresh) noexcept

    @cython.locals(feature=Py_ssize_t, at=Py_ssize_t, size=Py_ssize_t, count=double)
    cdef void halve(self)

    cdef void widen(self)
    @cython.locals(feature=Py_ssize_t)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
    @cython.locals(feature=Py_ssize_t, at=Py_ssize_t, items=JsonItems)
    cpdef str _slice(self, list writers, dict texts, Py_ssize_t c, Py_ssize_t start, Py_ssize_t stop)
    cdef void add_column(self, Py_ssize_t label, object ids, object items)

    @cython.locals(feature=Py_ssize_t, at=Py_ssize_t, c=Py_ssize_t, total=double)
    cdef void recount(self)

    @cython.locals(at=Py_ssize_t, usual=double, total=double, distance=double)
    cdef double rank(self, Py_ssize_t feature) noexcept
