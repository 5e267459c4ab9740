cimport cython
cimport streamtext.base.buffers as buffers
cimport streamtext.base.machine as machine
cimport streamtext.text.tokenize.tokens as token_arrays
from streamtext.text.tokenize.tokens cimport Tokens
from streamtext.text.vocabulary.spelling cimport Spelling
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector

cdef unsigned long long _PAIR, _ID_MASK, _LOW_HALF, _HEAD_SEED, _TAIL_SEED, _FIRST_SEED, _SECOND_SEED
cdef Py_ssize_t _OWN_BYTES, _AHEAD, _MAX_FEATURES, _MAX_SPELLING
cdef unsigned char[::1] _MASKS

cdef unsigned long long _pair_hash(unsigned long long first, unsigned long long second) noexcept

cdef unsigned long long _pair_key(unsigned long long first, unsigned long long second) noexcept
cdef Py_ssize_t _bucket(unsigned long long hashed, Py_ssize_t mask) noexcept

@cython.locals(bucket=Py_ssize_t, slot=Py_ssize_t, found="unsigned int", differs="unsigned int")
cdef Py_ssize_t _slot(unsigned int[::1] slots, Py_ssize_t mask, unsigned long long hashed) noexcept
cdef void _fill(unsigned int[::1] slots, Py_ssize_t mask, Py_ssize_t slot, unsigned long long hashed, Py_ssize_t feature) noexcept

@cython.final
cdef class Vocabulary:
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t capacity, ready, slot_count, mask, row_bytes, max_bytes
    cdef unsigned long long[::1] keys
    cdef unsigned int[::1] slots
    cdef Spelling spelling
    cdef Py_ssize_t extra_bytes, renumberings
    cdef list tables
    cdef Tokens scratch
    cdef Vector named

    cpdef void attach(self, Table table)

    @cython.locals(table=Table)
    cdef void measure(self)

    cpdef Py_ssize_t bytes_used(self) noexcept
    cpdef Py_ssize_t headroom(self) noexcept

    @cython.locals(
        i=Py_ssize_t, size=Py_ssize_t, firsts=Py_ssize_t, order=Py_ssize_t, mask=Py_ssize_t,
        hashed="unsigned long long",
    )
    cdef int hash_all(self, Tokens tokens, Py_ssize_t sequence, Py_ssize_t ngrams, Vector vector) except -1

    @cython.locals(
        i=Py_ssize_t, mask=Py_ssize_t, unknown=Py_ssize_t, stop=Py_ssize_t, feature=Py_ssize_t,
        table=Table,
    )
    cdef void find_all(self, Vector vector, Py_ssize_t start) noexcept

    @cython.locals(i=Py_ssize_t, done=Py_ssize_t, firsts=Py_ssize_t, start=Py_ssize_t, order=Py_ssize_t)
    cdef void add_unknown(self, Tokens tokens, Py_ssize_t sequence, Py_ssize_t ngrams, Vector vector) noexcept

    @cython.locals(i=Py_ssize_t, first=int, second=int)
    cdef Py_ssize_t _add_pairs(self, Vector vector, Py_ssize_t done, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t start, Py_ssize_t stop) noexcept

    @cython.locals(i=Py_ssize_t, start=Py_ssize_t, first=int, second=int, hashed="unsigned long long")
    cdef void look_up_pairs(self, Vector vector, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t count, bint grow) noexcept

    cdef int find(self, Tokens tokens, Py_ssize_t index, bint grow) noexcept

    @cython.locals(slot=Py_ssize_t)
    cdef inline int _token_id(self, Tokens tokens, Py_ssize_t index, unsigned long long hashed, bint grow) noexcept

    @cython.locals(slot=Py_ssize_t)
    cdef inline int _pair_id(self, int first, int second, unsigned long long hashed, bint grow) noexcept

    cdef inline int _add(self, Py_ssize_t slot, unsigned long long hashed, unsigned long long key) noexcept

    @cython.locals(seed="unsigned long long", head="unsigned long long", tail="unsigned long long")
    cdef inline unsigned long long _hash(self, unsigned char[::1] utf8, Py_ssize_t start, Py_ssize_t end) noexcept
    cdef inline unsigned long long _token_hash(self, Tokens tokens, Py_ssize_t index) noexcept

    @cython.locals(key="unsigned long long")
    cdef unsigned long long _hash_of(self, Py_ssize_t feature) noexcept

    cdef int reserve(self, Py_ssize_t features, Py_ssize_t size) except -1

    @cython.locals(capacity=Py_ssize_t, limit=Py_ssize_t, table=Table)
    cdef void _grow(self, Py_ssize_t features, Py_ssize_t size)

    cdef Py_ssize_t _index_room(self) noexcept
    cdef void _clear_index(self, Py_ssize_t slots)

    @cython.locals(start=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t, mask=Py_ssize_t, hashes="unsigned long long[::1]")
    cdef void build_index(self)

    cdef int first(self, Py_ssize_t feature) noexcept
    cdef int second(self, Py_ssize_t feature) noexcept

    @cython.locals(i=Py_ssize_t, singles=Py_ssize_t)
    cdef Py_ssize_t count_singles(self, Vector vector) noexcept

    cpdef str name(self, Py_ssize_t feature)

    cpdef int id_of(self, str name, bint grow=*) except -2

    @cython.locals(
        feature=int, hashed="unsigned long long", joined="unsigned long long", i=Py_ssize_t,
        at=Py_ssize_t, spelled=bint, name=str, tokens=Tokens, named=Vector,
    )
    cdef int find_names(self, list names, bint grow) except -1

    @cython.locals(targets="int[::1]", feature=Py_ssize_t, kept=Py_ssize_t, first=int, second=int, table=Table)
    cdef int[::1] keep(self, unsigned char[::1] wanted)
