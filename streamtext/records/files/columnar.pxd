cimport cython

@cython.locals(records=list, cells=list, record=dict, at=Py_ssize_t, index=Py_ssize_t)
cpdef list _records(list fields, list columns, bint undecoded)
