cimport cython
from streamtext.records.requests cimport Requests

cpdef object _cell(object value)

@cython.final
cdef class CsvReplies:
    cdef list copied, answers
    cdef bint begun

    @cython.locals(rows=list, row=list, reply=dict, at=Py_ssize_t)
    cpdef bytes encode(self, Requests requests)
