cimport cython

cdef Py_ssize_t _MAX_ID

@cython.locals(key=str, unusable=bint, character=Py_UCS4, point="unsigned int")
cpdef str key_of(object name)
