cimport cython

cdef Py_ssize_t _PER_TEXT

@cython.locals(size=Py_ssize_t)
cpdef tuple cut(list texts, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t budget)
