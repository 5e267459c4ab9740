cimport cython

@cython.locals(first=str, text=str)
cdef object _fasttext(object line, object text_field, object label_field)
