cimport cython
from streamtext.models.linear.adagrad cimport AdaGrad
from streamtext.models.core.pipeline cimport Pipeline
from streamtext.models.core.labels cimport Labels
from streamtext.text.vocabulary.table cimport Table

@cython.locals(found=Py_ssize_t)
cpdef Py_ssize_t number(Labels labels, object label) except -1
cpdef list keys(Labels labels)

@cython.locals(table=Table, feature=Py_ssize_t, linear=AdaGrad, c=Py_ssize_t)
cpdef object totals(Pipeline pipeline, list features, Py_ssize_t length)
