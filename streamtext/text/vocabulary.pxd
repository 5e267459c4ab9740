cimport cython
cimport streamtext.text.characters as characters
cimport streamtext.text.table as rows
cimport streamtext.text.tokens as keys
from streamtext.text.table cimport Table
from streamtext.text.tokens cimport Tokens
from streamtext.text.vector cimport Vector

cdef unsigned long long _ID_MASK, _NO_PAIR, _OFFSET
cdef Py_ssize_t _OWN_BYTES, _CACHED, _MAX_FEATURES, _MAX_SPELLING

cdef unsigned long long _hash(unsigned long long key) noexcept
cdef unsigned long long _pair(unsigned long long first, unsigned long long second) noexcept
cdef unsigned long long _unplaced(unsigned long long key) noexcept
cdef bint _is_long(unsigned long long key) noexcept

@cython.final
cdef class Vocabulary:
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t capacity, spelled, row_bytes, max_bytes
    cdef unsigned int mask
    cdef unsigned long long[::1] keys
    cdef unsigned int[::1] slots
    cdef unsigned char[::1] spelling
    cdef bytearray utf8
    cdef Py_ssize_t written
    cdef double touched
    cdef list tables
    cdef Tokens scratch

    cpdef void attach(self, Table table)

    @cython.locals(table=Table)
    cdef void measure(self)

    cpdef Py_ssize_t bytes_used(self) noexcept
    cpdef Py_ssize_t headroom(self) noexcept

    cdef void look_up(self, Tokens tokens, Vector vector, bint grow) noexcept

    @cython.locals(i=Py_ssize_t, first=int, second=int, pairs=Tokens)
    cdef void look_up_pairs(self, Vector vector, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t count, bint grow)

    @cython.locals(
        base=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t, others=Py_ssize_t, other=Py_ssize_t,
        unknown=Py_ssize_t, key="unsigned long long",
    )
    cdef void _append(self, Tokens tokens, Vector vector, bint grow) noexcept

    @cython.locals(
        base=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t, mask="unsigned int", size="unsigned int",
        hashed="unsigned int", tag="unsigned int", guess="unsigned int", table=Table, touched=double,
    )
    cdef void _guess(self, Tokens tokens, Vector vector) noexcept

    @cython.locals(
        hashed="unsigned long long", slot="unsigned int", tag="unsigned int", entry="unsigned int",
        feature=int,
    )
    cdef inline int find(self, unsigned long long key, Tokens tokens, Py_ssize_t index, bint grow) noexcept

    @cython.locals(at=Py_ssize_t, i=Py_ssize_t, point="unsigned int")
    cdef bint _spells(self, int feature, Tokens tokens, Py_ssize_t index) noexcept

    @cython.locals(at=Py_ssize_t, i=Py_ssize_t, point="unsigned int")
    cdef void _spell(self, int feature, Tokens tokens, Py_ssize_t index) noexcept

    @cython.locals(capacity=Py_ssize_t, limit=Py_ssize_t, table=Table, slots=Py_ssize_t)
    cdef void reserve(self, Py_ssize_t features, Py_ssize_t letters)

    @cython.locals(feature=Py_ssize_t, hashed="unsigned long long", slot="unsigned int")
    cdef void _index(self, Py_ssize_t slots)

    cdef int first(self, Py_ssize_t feature) noexcept
    cdef int second(self, Py_ssize_t feature) noexcept

    cpdef str name(self, Py_ssize_t feature)

    @cython.locals(key="unsigned long long", at=Py_ssize_t, point="unsigned int", shift=int)
    cdef void _write(self, Py_ssize_t feature)

    cdef inline int _put(self, unsigned int point) except -1

    @cython.locals(feature=int, word=int, i=Py_ssize_t, tokens=Tokens)
    cpdef int id_of(self, str name, bint grow=*) except -2

    @cython.locals(
        targets="int[::1]", feature=Py_ssize_t, kept=Py_ssize_t, at=Py_ssize_t, spelled=Py_ssize_t,
        key="unsigned long long", first=int, second=int, table=Table,
    )
    cdef int[::1] keep(self, unsigned char[::1] wanted)
