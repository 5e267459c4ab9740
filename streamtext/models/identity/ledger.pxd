cimport cython
cimport streamtext.models.identity.id_rule as id_rule
from streamtext.models.identity.index cimport Index

cdef Py_ssize_t _ROW_BYTES, _ROWS_PER_SLICE, _MOST_SPELLINGS

@cython.final
cdef class Ledger:
    cdef readonly Py_ssize_t max_bytes, bytes_used
    cdef public Py_ssize_t evicted
    cdef Index index
    cdef dict _spellings
    cdef list keys, documents, labels, weights, orders

    @cython.locals(at=Py_ssize_t)
    cpdef object get(self, str key)
    @cython.locals(at=Py_ssize_t)
    cdef bint repeats(self, str key, object document, object label, object weight, object order) except -1
    cdef bint reserve(self, str key) except -1
    cdef void fill(self, Py_ssize_t at, object document, object label, object weight, object order)
    cpdef void put(self, str key, object document, object label, object weight, object order)
    @cython.locals(at=Py_ssize_t, kept=Py_ssize_t, key=str)
    cdef void remove(self, Py_ssize_t start)
    @cython.locals(count=Py_ssize_t)
    cdef void evict(self)
    cdef tuple _columns(self)
    cdef object _shared(self, object label)
    @cython.locals(at=Py_ssize_t, changed=dict)
    cpdef void change_labels(self, object change)

cpdef bint same_document(object kept, object document) except -1
@cython.locals(text=str)
cdef object _packed(object document)
cdef object _unpacked(object packed)
cdef object _plain(object label)
