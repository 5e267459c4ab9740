cimport cython
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

@cython.locals(row=Py_ssize_t)
cpdef void add_column(Table table, Py_ssize_t source, Py_ssize_t target, Py_ssize_t rows)

cdef Py_ssize_t _thinning(Py_ssize_t size, Py_ssize_t most) noexcept

@cython.final
cdef class ExampleStore:
    cdef Py_ssize_t count, used
    cdef Table notes
    cdef bint valued
    cdef int[::1] ids, lengths, labels
    cdef long long[::1] ends
    cdef double[::1] values, weights
    cdef unsigned long long[::1] keys

    cdef Py_ssize_t bytes_used(self) noexcept
    cdef inline Py_ssize_t start(self, Py_ssize_t index) noexcept

    @cython.locals(capacity=Py_ssize_t, at=Py_ssize_t)
    cdef void _reserve(self, Py_ssize_t size, bint valued)

    @cython.locals(size=Py_ssize_t, i=Py_ssize_t, at=Py_ssize_t, step=Py_ssize_t)
    cdef Py_ssize_t add(self, Vector vector, Py_ssize_t most, Py_ssize_t label, double weight, unsigned long long key) except -1

    @cython.locals(start=Py_ssize_t, i=Py_ssize_t)
    cdef void load(self, Py_ssize_t index, Vector vector)

    @cython.locals(targets="int[::1]", index=Py_ssize_t, kept=Py_ssize_t, used=Py_ssize_t, at=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t)
    cdef int[::1] compact(self)

    @cython.locals(at=Py_ssize_t, index=Py_ssize_t, used=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t)
    cdef void remap(self, int[::1] targets)

    @cython.locals(index=Py_ssize_t)
    cdef void drop_label(self, Py_ssize_t label)

    cdef dict state(self, bint examples)

    @cython.locals(vector=Vector, start=Py_ssize_t, end=Py_ssize_t, at=Py_ssize_t, position=Py_ssize_t, value=double,
                   features="int[::1]", stored="int[::1]", count=Py_ssize_t)
    cdef void add_state(self, dict state, object ids, list labels)
    @cython.locals(index=Py_ssize_t)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
    @cython.locals(index=Py_ssize_t)
    cdef Py_ssize_t find(self, unsigned long long key, Py_ssize_t label) noexcept
    @cython.locals(index=Py_ssize_t, length=Py_ssize_t, found=Py_ssize_t, largest=Py_ssize_t)
    cdef Py_ssize_t find_by_features(self, Vector vector, Py_ssize_t most, Py_ssize_t label) except -2
