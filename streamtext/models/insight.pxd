cimport cython
cimport streamtext.models.learner as shared
from streamtext.models.bayes cimport Bayes
from streamtext.models.kernel cimport Kernel
from streamtext.models.learner cimport Scores
from streamtext.text.table cimport Table
from streamtext.text.vector cimport Vector

@cython.locals(effects=Scores, vector=Vector, best=Py_ssize_t, second=Py_ssize_t, c=Py_ssize_t, i=Py_ssize_t, amount=double)
cpdef list contributions(Kernel kernel)

@cython.locals(effects=Scores, feature=Py_ssize_t, best=Py_ssize_t, second=Py_ssize_t, margin=double, heap=list, floors=Scores)
cpdef void collect_telling(Kernel kernel, Py_ssize_t start, Py_ssize_t stop, list heaps, Py_ssize_t most)

@cython.locals(c=Py_ssize_t, second=Py_ssize_t)
cdef Py_ssize_t _runner_up(Scores scores, Py_ssize_t count, Py_ssize_t best) noexcept

@cython.locals(table=Table, feature=Py_ssize_t, c=Py_ssize_t, row=Py_ssize_t)
cpdef dict counts(Kernel kernel)

@cython.locals(c=Py_ssize_t)
cpdef list label_totals(Kernel kernel)

@cython.locals(bayes=Bayes)
cpdef object feature_count(Kernel kernel)
