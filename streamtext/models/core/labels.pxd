cimport cython
from libc cimport math

cdef Py_ssize_t _MAX_SPELLINGS

@cython.final
cdef class Labels:
    cdef readonly list names
    cdef readonly Py_ssize_t count
    cdef readonly Py_ssize_t limit, version
    cdef bint exact
    cdef list keys, shown
    cdef dict by_key, by_string, by_integer
    cdef double[::1] examples, mass, log_mass, logged_mass
    cdef unsigned long long[::1] hashes
    cdef double total_examples, total_mass, scale

    @cython.locals(known=dict)
    cpdef Py_ssize_t find(self, object label) except -2
    cpdef void check_room(self, Py_ssize_t more)
    cdef Py_ssize_t add(self, object label) except -1

    @cython.locals(other=Labels, c=Py_ssize_t)
    cdef Labels copy(self, Py_ssize_t limit)

    @cython.locals(at=Py_ssize_t)
    cdef void drop(self, Py_ssize_t index)
    cdef void _index(self)
    cdef void tally(self, Py_ssize_t index, double examples, double mass) noexcept

    @cython.locals(c=Py_ssize_t, mass=double)
    cdef void take_logs(self, double extra) noexcept
    cdef void rename(self, Py_ssize_t index, object label)
    cdef void _name(self, Py_ssize_t index, object label)
