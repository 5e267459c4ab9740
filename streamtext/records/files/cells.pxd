cimport cython

@cython.final
cdef class _Feed:
    cdef list lines
    cdef Py_ssize_t at, stop
    cdef bint ran_out, escaped

    cpdef str line(self, Py_ssize_t at)

@cython.final
cdef class Cells:
    cdef str delimiter
    cdef Py_ssize_t width
    cdef bint tabs, escaped
    cdef _Feed feed
    cdef object reader

    @cython.locals(rows=list, numbers=list, at=Py_ssize_t, singly=Py_ssize_t, end=Py_ssize_t, line=str)
    cpdef tuple split(self, list lines, Py_ssize_t first, bint final)

    cdef list _either_way(self, Py_ssize_t start, Py_ssize_t stop, bint final)

    cdef list _quoted(self, Py_ssize_t start, Py_ssize_t stop, bint escaped)

    @cython.locals(text=str, cell=str, at=Py_ssize_t, begin=Py_ssize_t, index=Py_ssize_t)
    cdef void _restore_spaces(self, list row, Py_ssize_t start)
