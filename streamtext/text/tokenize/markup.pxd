cimport cython

cdef dict _SHORT

@cython.locals(size=Py_ssize_t, first=Py_UCS4, second=Py_UCS4, after=Py_UCS4, alone=bint, end=Py_ssize_t)
cpdef tuple read(str text, Py_ssize_t start)

@cython.locals(i=Py_ssize_t)
cdef bint _is_last_backslash(str text, Py_ssize_t start) except -1

cpdef tuple parse(str text, Py_ssize_t start)

@cython.locals(i=Py_ssize_t, done=Py_ssize_t)
cpdef str removed(str text)
