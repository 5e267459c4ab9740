cimport cython
cimport streamtext.base.machine as machine
cimport streamtext.base.buffers as buffers
cimport streamtext.text.tokenize.keys as keys
from streamtext.text.vocabulary.spelling cimport Spelling
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.tokenize.tokens cimport Tokens
from streamtext.text.vocabulary.vector cimport Vector

cdef unsigned long long _ID_MASK
cdef Py_ssize_t _OWN_BYTES, _AHEAD, _PREFETCHED_COLUMNS, _MAX_FEATURES, _MAX_SPELLING

cdef unsigned int _TAGGED, _HASH_MASK

@cython.locals(mask="unsigned long long", odd="unsigned long long")
cdef unsigned int _hash(unsigned long long key) noexcept
cdef unsigned int _joined(unsigned int first, unsigned int second) noexcept
cdef unsigned long long _pair(unsigned long long first, unsigned long long second) noexcept
cdef unsigned long long _unplaced(unsigned long long key) noexcept
cdef bint _is_long(unsigned long long key) noexcept

@cython.final
cdef class Vocabulary:
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t capacity, ready, row_bytes, max_bytes
    cdef unsigned int mask
    cdef unsigned long long[::1] keys
    cdef unsigned int[::1] slots
    cdef Spelling spelling
    cdef Py_ssize_t extra_bytes, renumberings
    cdef list tables
    cdef Tokens scratch

    cpdef void attach(self, Table table)

    @cython.locals(table=Table)
    cdef void measure(self)

    cpdef Py_ssize_t bytes_used(self) noexcept
    cpdef Py_ssize_t headroom(self) noexcept

    @cython.locals(
        i=Py_ssize_t, size=Py_ssize_t, firsts=Py_ssize_t, order=Py_ssize_t,
        mask="unsigned int", hashed="unsigned int",
    )
    cdef void hash_all(self, Tokens tokens, Py_ssize_t sequence, Py_ssize_t ngrams, Vector vector) noexcept

    @cython.locals(firsts=Py_ssize_t, order=Py_ssize_t)
    cdef void settle(self, Tokens tokens, Py_ssize_t sequence, Py_ssize_t ngrams, Vector vector, bint grow) noexcept

    cdef inline int _is_crowded(self, unsigned int hashed) noexcept

    @cython.locals(i=Py_ssize_t, first=int, second=int)
    cdef void look_up_pairs(self, Vector vector, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t count, bint grow) noexcept

    cdef unsigned int _hash_of(self, Py_ssize_t feature) noexcept

    @cython.locals(
        i=Py_ssize_t, mask="unsigned int", last="unsigned int", hashed="unsigned int", tag="unsigned int",
        after="unsigned int", table=Table, feature="unsigned int", column=Py_ssize_t,
    )
    cdef void guess(self, Vector vector, Py_ssize_t start, Py_ssize_t stop) noexcept

    @cython.locals(i=Py_ssize_t, at=Py_ssize_t, wrong=Py_ssize_t, key="unsigned long long", lowest_long="unsigned long long", unsure=int, missed=int)
    cdef inline void _settle_tokens(self, Tokens tokens, Vector vector, bint grow) noexcept

    @cython.locals(
        base=Py_ssize_t, i=Py_ssize_t, at=Py_ssize_t, wrong=Py_ssize_t, key="unsigned long long",
        first=int, second=int, feature=int, unsure=int, missed=int,
    )
    cdef Py_ssize_t _settle_pairs(self, Vector vector, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t count, bint grow) noexcept

    cdef int find(self, Tokens tokens, Py_ssize_t index, bint grow) noexcept

    @cython.locals(slot="unsigned int", tag="unsigned int", entry="unsigned int", feature=int)
    cdef inline int _probe(self, unsigned long long key, unsigned int hashed, Tokens tokens, Py_ssize_t index, bint grow) noexcept

    cdef int reserve(self, Py_ssize_t features, Py_ssize_t letters) except -1

    @cython.locals(capacity=Py_ssize_t, limit=Py_ssize_t, table=Table, slots=Py_ssize_t)
    cdef void _grow(self, Py_ssize_t features, Py_ssize_t letters)

    @cython.locals(
        start=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t, hashes="unsigned int[::1]",
        mask="unsigned int", slot="unsigned int",
    )
    cdef void _index(self, Py_ssize_t slots)

    cdef int first(self, Py_ssize_t feature) noexcept
    cdef int second(self, Py_ssize_t feature) noexcept

    cpdef str name(self, Py_ssize_t feature)

    cdef void _write(self, Py_ssize_t feature)

    @cython.locals(feature=int, word=int, hashed="unsigned int", i=Py_ssize_t, tokens=Tokens)
    cpdef int id_of(self, str name, bint grow=*) except -2

    @cython.locals(
        targets="int[::1]", feature=Py_ssize_t, kept=Py_ssize_t,
        key="unsigned long long", first=int, second=int, table=Table,
    )
    cdef int[::1] keep(self, unsigned char[::1] wanted)
