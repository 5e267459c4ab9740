cimport cython
cimport streamtext.base.machine as machine
from streamtext.base.machine cimport Block

@cython.final
cdef class JsonItems:
    cdef unsigned char[::1] ascii
    cdef Py_ssize_t used, row

    cdef inline int _reserve(self, Py_ssize_t size) except -1
    cdef int add_sign(self, unsigned char sign) except -1
    cdef int add_json(self, str text) except -1

    @cython.locals(at=Py_ssize_t, block=Block, escaped=Block, quoted=str)
    cdef int add_characters(self, unsigned char[::1] utf8, Py_ssize_t start, Py_ssize_t end) except -1

    cdef int add_count(self, Py_ssize_t row, double value) except -1
    cdef str end_column(self, Py_ssize_t rows)

    @cython.locals(whole="long long", rest="long long", at=Py_ssize_t)
    cdef void _add_number(self, double value)

    @cython.locals(size=Py_ssize_t)
    cdef str text(self)
