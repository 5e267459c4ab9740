from streamtext.models.core.pipeline cimport Pipeline

cdef Py_ssize_t _LARGE_BYTES, _LARGE_REFIT, _CHARACTERS_PER_FEATURE

cpdef bint learning_may_stall(object model, Py_ssize_t characters, object labels, bint test) except -1
cdef bint _may_stall(Pipeline pipeline, Py_ssize_t characters, object labels, bint scores) except -1
