cimport cython
from libc cimport math
from streamtext.models.core.learner cimport Learner
cimport streamtext.base.buffers as buffers
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

@cython.locals(
    grades="unsigned char[::1]", tally="long long[::1]", feature=Py_ssize_t, rank=double, grade=int,
    first=int, second=int, lowest=int,
)
cdef void prune(Vocabulary vocabulary, Learner learner, Py_ssize_t excess)
