cimport cython
cimport streamtext.models.identity.id_rule as id_rule
from streamtext.records.fields cimport Field, RecordReader
from streamtext.records.labelling cimport Labelling

cdef object ABSENT, DROPPED, _MARK

@cython.final
cdef class ExampleParser:
    cdef readonly RecordReader reader
    cdef readonly Field label, old_label, weight, action, id
    cdef readonly Labelling labelling
    cdef list columns
    cdef object max_weight
    cdef bint labelled, by_id

    @cython.locals(
        values=list, in_file=bint, texts=list, labels=list, weights=list, gaps=list,
        ids=list, orders=list,
        index=Py_ssize_t, record=dict, skipped=Py_ssize_t,
    )
    cpdef object parse(self, object messages)

    cdef object _label(self, Field field, dict record, object messages, Py_ssize_t index)
    cdef object _correction(self, dict record, object messages, Py_ssize_t index)
    cdef object _id(self, dict record, object messages, Py_ssize_t index)
    cdef void _check_weight(self, object weight)
    cdef object _weight(self, dict record, object messages, Py_ssize_t index)

    @cython.locals(column=Field)
    cdef void _add_columns(self, dict record, object messages, Py_ssize_t index, dict columns)
