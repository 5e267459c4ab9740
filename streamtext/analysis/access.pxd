cimport cython
from streamtext.models.gradient cimport Gradient
from streamtext.models.kernel cimport Kernel
from streamtext.models.labels cimport Labels
from streamtext.text.table cimport Table

@cython.locals(found=Py_ssize_t)
cpdef Py_ssize_t number(Labels labels, object label) except -1
cpdef list keys(Labels labels)

@cython.locals(table=Table, feature=Py_ssize_t, linear=Gradient, c=Py_ssize_t)
cpdef object totals(Kernel kernel, list features, Py_ssize_t length)
