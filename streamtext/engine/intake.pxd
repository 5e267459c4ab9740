cimport cython

@cython.locals(items=list)
cpdef tuple drain(object queue, object first, Py_ssize_t most)

@cython.locals(texts=list, labels=list, weights=list, kept=list, ids=list, weighted=bint)
cpdef object batch_of(list items)

cpdef void count_labels(list answers, object counts)
