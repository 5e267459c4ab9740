cimport cython
from streamtext.text.vocabulary.json_items cimport JsonItems
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

cdef double LARGEST
cdef Py_ssize_t COUNTS_AT_ONCE, _NAMES_AT_ONCE

cpdef double number(object value) except? -1

@cython.locals(row=Py_ssize_t, items=JsonItems)
cpdef str _names(Vocabulary vocabulary, Table one, Table other, Py_ssize_t start, Py_ssize_t stop)

@cython.locals(first=int)
cdef int _write_name(Vocabulary vocabulary, Py_ssize_t feature, JsonItems items) except -1

@cython.locals(ids="int[::1]", count=Py_ssize_t, i=Py_ssize_t, some=list)
cpdef object read_names(Vocabulary vocabulary, object names)
cdef bint _is_name(object name) except -1

@cython.locals(row=Py_ssize_t, value=double, items=JsonItems)
cpdef str _counts(Table table, Py_ssize_t column, Py_ssize_t start, Py_ssize_t stop)

@cython.locals(i=Py_ssize_t, size=Py_ssize_t, features="int[::1]", values="double[::1]")
cpdef void add_counts(Table table, Py_ssize_t column, object ids, Py_ssize_t count, object items)

@cython.locals(row=Py_ssize_t, size=Py_ssize_t, skip=Py_ssize_t, value=double, features="int[::1]", found="int[::1]", values="double[::1]")
cpdef tuple read_counts(object ids, Py_ssize_t count, object items)

cpdef object packed_rows(Table table, Py_ssize_t rows)

@cython.locals(cells="double[::1]", row=Py_ssize_t, column=Py_ssize_t)
cpdef list _packed_rows(Table table, Py_ssize_t start, Py_ssize_t stop)

@cython.locals(cells="double[::1]", features="int[::1]", row=Py_ssize_t, column=Py_ssize_t, value=double)
cpdef void read_rows(Table table, object ids, Py_ssize_t count, object strings)
