cimport cython

cdef Py_ssize_t _LONGEST_ABBREVIATION, _LONGEST
cdef unsigned int _UNSPACED_FROM
cdef frozenset _ABBREVIATIONS

@cython.locals(
    found=list, start=Py_ssize_t, i=Py_ssize_t, cut=Py_ssize_t, after=Py_ssize_t, character=Py_UCS4,
    worded=bint, ended=bint, trailing=bint, broken=bint,
)
cpdef list pieces(str text)

@cython.locals(start=Py_ssize_t, before=Py_UCS4)
cdef bint _abbreviates(str text, Py_ssize_t stop) except -1
