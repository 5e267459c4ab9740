cdef Py_ssize_t _FRAME, _MAX
cdef object _loads, _dumps, _LINE, _ANY_KEYS

cpdef str as_text(bytes raw)
cpdef object decode(bytes raw)
cdef bytes _tight(bytes line)
cpdef bytes encode(object value, bint text_keys=*)
cpdef object text_or_error(bytes raw)
