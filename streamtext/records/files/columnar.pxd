cimport cython

@cython.locals(records=list, cells=list, record=dict, at=Py_ssize_t, index=Py_ssize_t)
cpdef list _records(list fields, list columns, bint undecoded)

@cython.locals(parts=list, cells=list, text=str, width=Py_ssize_t, at=Py_ssize_t, index=Py_ssize_t)
cpdef bytes _content(list columns)
