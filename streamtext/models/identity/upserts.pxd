cimport cython
cimport streamtext.models.identity.id_rule as id_rule
from streamtext.models.core.classifier cimport Classifier
from streamtext.models.identity.ledger cimport Ledger

cdef Py_ssize_t _ITEMS_PER_LOCK

@cython.final
cdef class Upserts:
    cdef readonly Ledger ledger
    cdef object _exact

    @cython.locals(key=str, at=Py_ssize_t, before=double)
    cpdef void learn_one(self, Classifier model, object x, object y, object weight, object name, object order)

    @cython.locals(texts=list, labels=list, weights=list, names=list, orders=list, key=str)
    cdef void _learn_range(self, Classifier model, object examples, Py_ssize_t start, Py_ssize_t stop, object learn, object refuse)

    @cython.locals(
        texts=list, labels=list, weights=list, names=list, orders=list, refused=set, before=double,
        first=Py_ssize_t, end=Py_ssize_t, left=Py_ssize_t, at=Py_ssize_t, i=Py_ssize_t, learned=bint,
    )
    cdef Py_ssize_t _learn_new(self, Classifier model, object examples, Py_ssize_t start, Py_ssize_t stop, object learn, object refuse) except -1

    cdef void _replace(self, object model, str key, object x, object y, object weight, object order)
    cdef void _begin(self, Classifier model)
    cdef void _end(self, Classifier model)
