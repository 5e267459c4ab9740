cimport cython
cimport streamtext.records.decoding as decoding

@cython.final
cdef class Enricher:
    cdef readonly str field, text_field
    cdef bytes joint

    @cython.locals(raw=bytes)
    cpdef bytes splice(self, object value, bytes answer)
