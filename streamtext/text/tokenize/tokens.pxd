cimport cython
cimport streamtext.base.hashing as hashing
cimport streamtext.base.machine as machine

cdef Py_ssize_t START, SLACK, _ROOMY
cdef unsigned long long _HIGH_BITS
cdef int OTHER, WORD, HASHTAG, CONTINUED

@cython.final
cdef class Tokens:
    cdef unsigned char[::1] utf8
    cdef int[::1] starts, ends, kinds
    cdef Py_ssize_t used, count, byte_capacity, capacity
    cdef bint ascii

    cdef int clear(self, Py_ssize_t length) except -1
    cdef int reserve(self, Py_ssize_t tokens, Py_ssize_t size) except -1
    cdef void _grow(self, Py_ssize_t tokens, Py_ssize_t size)

    @cython.locals(at=Py_ssize_t, size=int, i=int)
    cdef inline void _put(self, unsigned int point) noexcept

    @cython.locals(lead="unsigned int", _=Py_ssize_t)
    cdef Py_ssize_t after(self, Py_ssize_t at, Py_ssize_t characters) noexcept

    cdef Py_ssize_t before(self, Py_ssize_t at) noexcept

    @cython.locals(point="unsigned int", end=Py_ssize_t, i=Py_ssize_t)
    cdef unsigned int point(self, Py_ssize_t at) noexcept

    @cython.locals(length=Py_ssize_t, at=Py_ssize_t)
    cdef Py_ssize_t length(self, Py_ssize_t start, Py_ssize_t end) noexcept

    cdef int add(self, Py_ssize_t start, Py_ssize_t end, int kind) except -1

    @cython.locals(first=Py_ssize_t, at=Py_ssize_t)
    cdef int add_marked(self, unsigned int before, Py_ssize_t start, Py_ssize_t end, unsigned int after) except -1

    @cython.locals(start=Py_ssize_t, character=Py_UCS4, kind=int)
    cdef int add_text(self, str token) except -1

    @cython.locals(start=Py_ssize_t, character=Py_UCS4, kind=int)
    cdef int add_name(self, str name) except -1

    cdef str text(self, Py_ssize_t index)
    cdef list texts(self, Py_ssize_t count)
    cdef int move(self, Py_ssize_t source, Py_ssize_t target) noexcept

    @cython.locals(
        total="unsigned long long", odd="unsigned long long", mask="unsigned long long",
        key="unsigned long long", i=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t,
    )
    cdef unsigned long long fingerprint(self, Py_ssize_t first, Py_ssize_t stop) noexcept

    @cython.locals(value="unsigned long long", point="unsigned int", at=Py_ssize_t, after=Py_ssize_t)
    cdef unsigned long long _hash_characters(self, Py_ssize_t start, Py_ssize_t end) noexcept
