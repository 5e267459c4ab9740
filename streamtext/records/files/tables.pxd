cimport cython

@cython.final
cdef class TableReader:
    cdef readonly object name, layout, label_field
    cdef readonly list needed, named, welcome, header, fields, places
    cdef readonly bint by_number, headed
    cdef public bint undecoded, note_short_rows
    cdef readonly Py_ssize_t width

    @cython.locals(values=list, kept=list, numbers=list, index=Py_ssize_t)
    cpdef object messages(self, list rows, list lines, object content)

    @cython.locals(text=str, cell=str, record=dict, at=Py_ssize_t, null=bint)
    cdef object _record(self, list row)
