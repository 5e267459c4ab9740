cimport cython

cdef Py_ssize_t _MAX_ID

@cython.locals(key=str)
cpdef str key_of(object name)
