cimport cython
from streamtext.records.reply_rows cimport ReplyRows
from streamtext.records.requests cimport Requests

cpdef object _cell(object value)

@cython.final
cdef class CsvReplies:
    cdef object out
    cdef ReplyRows rows
    cdef bint begun

    @cython.locals(rows=list, row=list, at=Py_ssize_t)
    cpdef void write(self, Requests requests)
