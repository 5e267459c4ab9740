cimport cython
from streamtext.models.core.pipeline cimport Pipeline
from streamtext.models.core.learner cimport Scores
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

@cython.locals(effects=Scores, vector=Vector, c=Py_ssize_t, i=Py_ssize_t, amount=double)
cpdef list contributions(Pipeline pipeline, Py_ssize_t best=*, Py_ssize_t second=*)

@cython.locals(effects=Scores, feature=Py_ssize_t, best=Py_ssize_t, second=Py_ssize_t, margin=double, heap=list, floors=Scores)
cpdef void collect_telling(Pipeline pipeline, Py_ssize_t start, Py_ssize_t stop, list heaps, Py_ssize_t most)

@cython.locals(c=Py_ssize_t, second=Py_ssize_t)
cdef Py_ssize_t _runner_up(Scores scores, Py_ssize_t count, Py_ssize_t best) noexcept

@cython.locals(table=Table, feature=Py_ssize_t, c=Py_ssize_t)
cpdef dict counts(Pipeline pipeline)

@cython.locals(c=Py_ssize_t)
cpdef list label_totals(Pipeline pipeline)

