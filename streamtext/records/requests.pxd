cimport cython
from streamtext.models.results cimport Prediction
cimport streamtext.records.decoding as decoding
from streamtext.records.enrichment cimport Enricher
from streamtext.records.fields cimport Field, RecordReader

cdef object ABSENT

@cython.final
cdef class Requests:
    cdef readonly object messages
    cdef readonly list places, ids, documents, predictions, explained
    cdef readonly dict errors, copies
    cdef dict tops, confidences
    cdef set rewritten
    cdef object top, model_name
    cdef readonly Enricher enricher

    @cython.locals(prediction=Prediction, at=Py_ssize_t)
    cdef _apply_options(self, double min_confidence)

    @cython.locals(prediction=Prediction)
    cpdef dict fill(self, object at, dict fields)

    cdef bytes _enriched(self, Enricher enricher, object at, bint text_keys)

    @cython.locals(fields=dict)
    cpdef dict reply(self, object at)

    @cython.locals(text_keys=bint, replies=list, at=Py_ssize_t)
    cpdef list replies(self)

cdef bint _may_be_rounded(object value)

@cython.final
cdef class RequestParser:
    cdef readonly RecordReader reader
    cdef readonly Field id
    cdef list copied
    cdef bint explain, strict
    cdef object layout, enrich

    cdef _own_options(self, dict record, Requests requests, object at)

    @cython.locals(
        requests=Requests, values=list, lines=list, in_file=bint, index=Py_ssize_t, at=Py_ssize_t, record=dict
    )
    cpdef Requests parse(self, object messages)
