cimport cython

cimport streamtext.base.buffers as buffers
cimport streamtext.base.machine as machine
from streamtext.text.vocabulary.vector cimport Vector

cdef Py_ssize_t _PAGE, _PREFETCHED_COLUMNS

@cython.final
cdef class Table:
    cdef double[::1] cells
    cdef Py_ssize_t width, stride, capacity

    cdef void reserve(self, Py_ssize_t capacity, Py_ssize_t rows)

    @cython.locals(at=Py_ssize_t)
    cdef void prepare(self, Py_ssize_t start, Py_ssize_t stop) noexcept

    @cython.locals(last=Py_ssize_t, i=Py_ssize_t, column=Py_ssize_t)
    cdef void prefetch(self, Vector vector, Py_ssize_t start) noexcept

    @cython.locals(stride=Py_ssize_t)
    cdef Py_ssize_t stride_for(self, Py_ssize_t width) noexcept

    @cython.locals(stride=Py_ssize_t, cells="double[::1]", row=Py_ssize_t, column=Py_ssize_t)
    cdef void widen(self, Py_ssize_t width, Py_ssize_t rows)

    @cython.locals(sources="int[::1]", at=Py_ssize_t)
    cdef void drop_column(self, Py_ssize_t column, Py_ssize_t rows)

    @cython.locals(row=Py_ssize_t, start=Py_ssize_t, column=Py_ssize_t)
    cdef void keep_columns(self, int[::1] sources, Py_ssize_t width, Py_ssize_t rows)

    @cython.locals(row=Py_ssize_t, column=Py_ssize_t, target=Py_ssize_t, value=double)
    cdef void remap(self, int[::1] targets, Py_ssize_t rows)
