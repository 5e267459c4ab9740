cimport cython

@cython.final
@cython.no_gc
cdef class Prediction:
    cdef public object label, explanation
    cdef public double probability
    cdef public dict probabilities
    cdef public Py_ssize_t known
    cdef public long long examples
    cdef public bint unsure

    cpdef void keep_top(self, Py_ssize_t top)
    cpdef dict fill(self, dict fields)

@cython.final
cdef class Outcomes:
    cdef public list labels, truths, choices, confidences, likelihoods, probabilities, skipped
    cdef public bint multi

    cpdef void extend(self, Outcomes more)
