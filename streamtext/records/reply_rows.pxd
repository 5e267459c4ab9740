cimport cython
from streamtext.records.requests cimport Requests

@cython.final
cdef class ReplyRows:
    cdef readonly list copied, answers

    @cython.locals(rows=list, row=list, at=Py_ssize_t)
    cpdef list inputs(self, Requests requests)

    @cython.locals(reply=dict)
    cpdef list answer(self, Requests requests, Py_ssize_t at)
