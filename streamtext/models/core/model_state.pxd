cimport cython
from streamtext.models.core.pipeline cimport Pipeline
from streamtext.text.vocabulary.table cimport Table

@cython.locals(c=Py_ssize_t)
cpdef dict export(Pipeline pipeline, bint examples)

@cython.locals(label=Py_ssize_t, labels=list)
cpdef bint add_state(Pipeline pipeline, dict state) except -1

cpdef object total_examples(Pipeline pipeline)
