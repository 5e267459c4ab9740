cdef Py_ssize_t _FRAME, _MAX
cdef object _loads, _dumps, _ANY_KEYS

cpdef object decode(bytes raw)
cpdef bytes encode(object value)
cpdef bytes encode_quickly(object value)
