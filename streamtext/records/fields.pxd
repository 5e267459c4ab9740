cimport cython
cimport streamtext.records.decoding as decoding

cdef object _ABSENT

@cython.final
cdef class Field:
    cdef readonly str name, head
    cdef readonly list steps, folded
    cdef readonly bint outside, simple

    cpdef object get(self, dict record, object messages, Py_ssize_t index)
    cpdef object search(self, dict record, object messages, Py_ssize_t index)
    cdef object _from_outside(self, object messages, Py_ssize_t index)

@cython.final
cdef class RecordReader:
    cdef readonly Field text, label, features
    cdef readonly bint skip_missing, bare_feature
    cdef object find_post

    cpdef dict record(self, object value, bint in_file, bint exact)
    @cython.locals(record=dict)
    cdef dict _object(self, object value, bint in_file, bint exact)
    cpdef object document(self, dict record, object messages, Py_ssize_t index)
