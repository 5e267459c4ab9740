cimport cython
cimport streamtext.records.decoding as decoding

@cython.locals(row=bytes, end=Py_ssize_t, values=list)
cdef list _decoded(list rows, bint keep_json)


@cython.locals(first=str, text=str)
cdef object _fasttext(object line, object text_field, object label_field)
