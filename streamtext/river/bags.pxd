cimport cython
from streamtext.text.scanner cimport Scanner
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

@cython.final
cdef class FeatureNamer:
    cdef Py_ssize_t most_bytes
    cdef Scanner scanner
    cdef readonly list names

    @cython.locals(
        vector=Vector, vocabulary=Vocabulary, feature=Py_ssize_t, first=Py_ssize_t, i=Py_ssize_t,
        size=Py_ssize_t, value=double, values=dict, earlier=object,
    )
    cpdef dict bag(self, object document)
