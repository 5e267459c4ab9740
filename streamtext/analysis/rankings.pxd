cimport cython
from libc cimport math
cimport streamtext.analysis.corpus_counts as corpus_counts
from streamtext.analysis.corpus_counts cimport CorpusCounts
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

cdef int _COUNT, _PMI, _T, _KEYNESS

cpdef double pmi(double together, double first, double second, double total) noexcept
cpdef double t_score(double together, double first, double second, double total) noexcept

@cython.locals(share=double)
cdef double keyness(double here, double everywhere, double size, double total) noexcept
cdef double _surprise(double seen, double expected) noexcept

@cython.final
cdef class Rankings:
    cdef CorpusCounts tally
    cdef Table table
    cdef Vocabulary vocabulary
    cdef long long[::1] starts
    cdef int[::1] features

    @cython.locals(feature=Py_ssize_t, tag=Py_ssize_t)
    cdef void _group(self)

    cdef Py_ssize_t _tag(self, Py_ssize_t feature) noexcept

    @cython.locals(tag=Py_ssize_t)
    cdef list _members(self, Py_ssize_t scope, Py_ssize_t order)

    @cython.locals(found=dict, i=Py_ssize_t, feature=Py_ssize_t, count="long long", key="long long")
    cpdef dict spectrum(self, Py_ssize_t scope, bint lengths)

    @cython.locals(
        measure=int, heap=list, floor=double, start=Py_ssize_t, stop=Py_ssize_t, i=Py_ssize_t,
        feature=Py_ssize_t, count=double, score=double,
    )
    cpdef list best(self, Py_ssize_t scope, Py_ssize_t order, str by, Py_ssize_t most, double min_count, bint content)

    @cython.locals(count=double, size=double, everywhere=double, last=int, first=double, second=double)
    cdef double _score(self, Py_ssize_t feature, Py_ssize_t scope, Py_ssize_t order, int measure) except? -1

    cdef double _count(self, Py_ssize_t feature) noexcept
    cdef int _word(self, Py_ssize_t feature) noexcept

    @cython.locals(first=int)
    cdef int _unscoped(self, Py_ssize_t feature, Py_ssize_t order) except -2

    @cython.locals(_=Py_ssize_t, first=int, last=int)
    cdef bint _has_content(self, Py_ssize_t feature, Py_ssize_t order) noexcept
