cimport cython

cdef dict _SHORT

@cython.locals(size=Py_ssize_t, first=Py_UCS4, second=Py_UCS4)
cpdef tuple read(str text, Py_ssize_t start)
