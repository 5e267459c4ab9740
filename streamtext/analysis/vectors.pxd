cimport cython
from libc cimport math
from streamtext.analysis.cap cimport Ranking
from streamtext.text.scanner cimport Scanner
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary
from streamtext.text.vocabulary.weighting cimport Weighting

@cython.final
cdef class Space:
    cdef readonly Scanner scanner
    cdef readonly Vocabulary vocabulary
    cdef readonly Weighting weighting
    cdef readonly Py_ssize_t prunings
    cdef Py_ssize_t max_bytes

    cpdef void add(self, object documents)

    @cython.locals(ranking=Ranking, feature=Py_ssize_t)
    cdef void shrink(self, Py_ssize_t growth)

    @cython.locals(
        values="double[::1]", ids="int[::1]", starts=list, used=Py_ssize_t, capacity=Py_ssize_t,
        vector=Vector, i=Py_ssize_t,
    )
    cpdef tuple rows(self, object documents)

@cython.final
cdef class Sums:
    cdef Space space
    cdef Table table
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t prunings
    cdef double[::1] squares, cosines

    @cython.locals(vector=Vector, length=double, i=Py_ssize_t, at=Py_ssize_t, value=double)
    cpdef void add(self, object document, Py_ssize_t column)

    @cython.locals(vector=Vector, length=double, i=Py_ssize_t, c=Py_ssize_t, row=Py_ssize_t)
    cpdef list compare(self, object document)

    @cython.locals(c=Py_ssize_t, feature=Py_ssize_t, value=double)
    cdef void _measure(self)

@cython.final
cdef class Query:
    cdef Scanner scanner
    cdef Py_ssize_t size
    cdef double[::1] weights

    @cython.locals(vector=Vector, length=double, i=Py_ssize_t)
    cdef void _aim(self, object document)

    @cython.locals(vector=Vector, product=double, i=Py_ssize_t)
    cpdef double cosine(self, object document) except? -2

@cython.locals(total=double, i=Py_ssize_t)
cdef double _length(Vector vector) noexcept
