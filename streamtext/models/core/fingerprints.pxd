cimport cython

from streamtext.models.core.labels cimport Labels

cdef unsigned long long _HASH_BITS, _HASH_MASK
cdef Py_ssize_t _BYTES_EACH, ANY_LABEL

@cython.final
cdef class Fingerprints:
    cdef Labels labels
    cdef unsigned long long[::1] entries
    cdef int[::1] buckets, earlier
    cdef double[::1] recorded, notes
    cdef bint noted
    cdef unsigned long long hashed
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t limit, used, indexed, place

    cdef void _drop_index(self)
    @cython.locals(examples=double)
    cpdef double unrecorded(self, Py_ssize_t label) noexcept
    @cython.locals(room=Py_ssize_t)
    cdef void add(self, Py_ssize_t label, unsigned long long hashed)
    @cython.locals(entry="unsigned long long", bucket=Py_ssize_t, place=Py_ssize_t)
    cdef Py_ssize_t find(self, Py_ssize_t label, unsigned long long hashed) except -2
    @cython.locals(place=Py_ssize_t, count=Py_ssize_t)
    cdef Py_ssize_t count(self, Py_ssize_t label, unsigned long long hashed) except -1
    @cython.locals(place=Py_ssize_t, label=Py_ssize_t)
    cdef void move_label(self, Py_ssize_t source, Py_ssize_t target)
    @cython.locals(label=Py_ssize_t)
    cdef void remove(self, Py_ssize_t place)
    @cython.locals(bucket=Py_ssize_t, place=Py_ssize_t)
    cdef void _update_index(self)
    @cython.locals(c=Py_ssize_t)
    cdef void drop_label(self, Py_ssize_t label)
    @cython.locals(kept=Py_ssize_t, place=Py_ssize_t, label=Py_ssize_t, entry="unsigned long long")
    cdef void _compact(self, Py_ssize_t dropped)
    cdef object state(self, bint examples)
    @cython.locals(entry="unsigned long long", label=Py_ssize_t, index=Py_ssize_t)
    cdef void add_state(self, object saved, list labels)

cdef unsigned long long _entry(unsigned long long label, unsigned long long hashed) noexcept
