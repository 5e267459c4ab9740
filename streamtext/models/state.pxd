cimport cython
from streamtext.models.kernel cimport Kernel
from streamtext.text.table cimport Table

@cython.locals(c=Py_ssize_t)
cpdef dict export(Kernel kernel, bint examples)

@cython.locals(label=Py_ssize_t, labels=list)
cpdef bint absorb(Kernel kernel, dict state) except -1

cpdef object total_examples(Kernel kernel)
