cimport cython

@cython.locals(items=list)
cpdef tuple drain(object queue, object first, Py_ssize_t most)

cpdef void acknowledge(object queue, Py_ssize_t count)

@cython.locals(texts=list, labels=list, weights=list, kept=list)
cpdef object batch_of(list items)

@cython.locals(size=Py_ssize_t)
cpdef tuple cut(list texts, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t budget)

cpdef void count_labels(list answers, object counts)

cdef Py_ssize_t _PER_TEXT
