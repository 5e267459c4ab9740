cimport cython
cimport streamtext.base.buffers as buffers
cimport streamtext.base.machine as machine
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

cdef Py_ssize_t FEW_LABELS, LABEL_BITS, LABEL_MASK, _FULL

@cython.final
cdef class CountRows:
    cdef Vocabulary vocabulary
    cdef Table table
    cdef int[::1] labels
    cdef double[::1] counts, pool
    cdef long long[::1] free
    cdef Py_ssize_t width, longest_short, used
    cdef bint pooled

    cdef void _start(self, Py_ssize_t label_count)
    cdef Py_ssize_t _width_for(self, Py_ssize_t label_count) except -1
    cdef bint fits(self, Py_ssize_t label_count) except -1
    cdef inline bint is_full(self, Py_ssize_t size) noexcept
    @cython.locals(found=Py_ssize_t)
    cdef Py_ssize_t _class_of(self, Py_ssize_t size) noexcept
    cdef Py_ssize_t _cells_of(self, Py_ssize_t kind) noexcept
    @cython.locals(cell=Py_ssize_t, place=Py_ssize_t, size=Py_ssize_t, pair=Py_ssize_t, found=Py_ssize_t)
    cdef inline Py_ssize_t _place_of(self, Py_ssize_t feature, Py_ssize_t label) noexcept
    @cython.locals(place=Py_ssize_t)
    cdef inline double get(self, Py_ssize_t feature, Py_ssize_t label) noexcept
    @cython.locals(row=Py_ssize_t, place=Py_ssize_t, cell=Py_ssize_t, before=double)
    cdef inline int add(self, Py_ssize_t feature, Py_ssize_t label, double change) except -1
    @cython.locals(row=Py_ssize_t, place=Py_ssize_t)
    cdef double shift(self, Py_ssize_t feature, Py_ssize_t label, double change) noexcept
    @cython.locals(i=Py_ssize_t, fresh=Py_ssize_t, left=Py_ssize_t, row=Py_ssize_t, cell=Py_ssize_t, alone=Py_ssize_t, is_full=Py_ssize_t, full=Py_ssize_t, place=Py_ssize_t, total=double, table=Table)
    cdef Py_ssize_t add_each(self, Vector vector, Py_ssize_t label, double change) except -1
    @cython.locals(size=Py_ssize_t)
    cdef inline bint _has_room(self, Py_ssize_t cell) noexcept
    @cython.locals(i=Py_ssize_t, cell=Py_ssize_t, place=Py_ssize_t, size=Py_ssize_t)
    cdef Py_ssize_t prefetch_lists(self, Vector vector, Py_ssize_t start, Py_ssize_t stop) noexcept
    @cython.locals(full=Py_ssize_t, place=Py_ssize_t, size=Py_ssize_t)
    cdef inline void _prefetch(self, Py_ssize_t cell, Py_ssize_t label) noexcept
    @cython.locals(cell=Py_ssize_t, place=Py_ssize_t, kind=Py_ssize_t)
    cdef void replace(self, Py_ssize_t feature, Py_ssize_t count)
    @cython.locals(i=Py_ssize_t)
    cdef void add_counts(self, int[::1] ids, double[::1] counts, Py_ssize_t size, Py_ssize_t label)
    @cython.locals(at=Py_ssize_t)
    cdef Py_ssize_t merge(self, Py_ssize_t size, Py_ssize_t label, double change) noexcept
    @cython.locals(row=Py_ssize_t, cell=Py_ssize_t, label=Py_ssize_t, place=Py_ssize_t, size=Py_ssize_t, at=Py_ssize_t)
    cdef Py_ssize_t unpack(self, Py_ssize_t feature) noexcept
    @cython.locals(size=Py_ssize_t, c=Py_ssize_t)
    cdef inline Py_ssize_t _unpack_full(self, double[::1] cells, Py_ssize_t start) noexcept
    @cython.locals(row=Py_ssize_t, size=Py_ssize_t, at=Py_ssize_t, place=Py_ssize_t, total=double)
    cdef void pack(self, Py_ssize_t feature, Py_ssize_t count)
    @cython.locals(c=Py_ssize_t, at=Py_ssize_t)
    cdef inline void _pack_full(self, double[::1] cells, Py_ssize_t start, Py_ssize_t size) noexcept
    @cython.locals(cells=Py_ssize_t, place=Py_ssize_t, following=Py_ssize_t, room=Py_ssize_t)
    cdef Py_ssize_t _allocate(self, Py_ssize_t kind) except -1
    @cython.locals(stride=Py_ssize_t, feature=Py_ssize_t, size=Py_ssize_t, at=Py_ssize_t, label=Py_ssize_t, table=Table, old=CountRows)
    cdef void rebuild(self, Py_ssize_t label_count, Py_ssize_t dropped)
