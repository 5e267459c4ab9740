cimport cython
from libc cimport math
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

@cython.final
cdef class Weighting:
    cdef Table frequencies
    cdef public double documents
    cdef int tf, idf
    cdef double norm, min_df

    @cython.locals(i=Py_ssize_t)
    cdef void count(self, Vector vector, double change)

    @cython.locals(i=Py_ssize_t, largest=double, total=double, value=double, frequency=double)
    cdef void weigh(self, Vector vector, bint learning)

    cpdef double inverse(self, double frequency) noexcept
    cpdef double frequency(self, Py_ssize_t feature) except? -1

    @cython.locals(i=Py_ssize_t, length=double)
    cdef void _normalise(self, Vector vector)

cdef int _BINARY, _LENGTH, _GOML_TF, _LOG2, _LOG2_PLUS_ONE, _SMOOTH, _GOML_IDF
