cimport cython
from streamtext.records.fields cimport Field, RecordReader
from streamtext.records.labelling cimport Labelling

cdef object ABSENT, DROPPED

@cython.final
cdef class ExampleParser:
    cdef readonly RecordReader reader
    cdef readonly Field label, old_label, weight, action
    cdef readonly Labelling labelling
    cdef list columns
    cdef object max_weight
    cdef bint labelled

    @cython.locals(
        values=list, in_file=bint, texts=list, labels=list, weights=list, gaps=list,
        index=Py_ssize_t, record=dict, skipped=Py_ssize_t,
    )
    cpdef object parse(self, object messages)

    cdef object _label(self, Field field, dict record, object messages, Py_ssize_t index)
    cdef object _weight(self, dict record, object messages, Py_ssize_t index)

    @cython.locals(column=Field)
    cdef void _add_columns(self, dict record, object messages, Py_ssize_t index, dict columns)
