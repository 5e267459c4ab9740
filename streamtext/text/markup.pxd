cimport cython

cdef dict _SHORT

@cython.locals(size=Py_ssize_t)
cpdef tuple read(str text, Py_ssize_t start)
