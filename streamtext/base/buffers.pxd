cimport cython

cdef Py_ssize_t YIELD_MASK

@cython.locals(size=Py_ssize_t)
cpdef object zeros(object typecode, Py_ssize_t length, bint at_once=*)

@cython.locals(step=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t)
cpdef object resized(object buffer, Py_ssize_t length, Py_ssize_t used)
