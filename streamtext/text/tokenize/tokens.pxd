cimport cython
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.keys as keys

cdef Py_ssize_t _ROOMY

@cython.final
cdef class Tokens:
    cdef unsigned int[::1] codes
    cdef unsigned long long[::1] keys
    cdef int[::1] starts, ends
    cdef Py_ssize_t used, count, code_capacity, capacity

    cdef void clear(self, Py_ssize_t length)
    cdef void reserve_codes(self, Py_ssize_t more)
    cdef void reserve(self, Py_ssize_t more)

    @cython.locals(key="unsigned long long", seen="unsigned int", i=Py_ssize_t)
    cdef unsigned long long key_of(self, Py_ssize_t start, Py_ssize_t end) noexcept

    @cython.locals(value="unsigned long long", i=Py_ssize_t)
    cdef unsigned long long hash_of(self, Py_ssize_t start, Py_ssize_t end, unsigned long long seed) noexcept

    cdef int add(self, Py_ssize_t start, Py_ssize_t end) except -1
    cdef inline int add_keyed(self, unsigned long long key, Py_ssize_t start, Py_ssize_t end) except -1

    @cython.locals(first=Py_ssize_t, at=Py_ssize_t, i=Py_ssize_t)
    cdef int add_marked(self, unsigned int before, Py_ssize_t start, Py_ssize_t end, unsigned int after) except -1

    @cython.locals(start=Py_ssize_t, at=Py_ssize_t, character=Py_UCS4, point="unsigned int")
    cdef int add_text(self, str token, bint split=*) except -1

    @cython.locals(i=Py_ssize_t)
    cdef str text(self, Py_ssize_t index)

    cdef list texts(self, Py_ssize_t count)
    cdef int move(self, Py_ssize_t source, Py_ssize_t target) except -1

    @cython.locals(total="unsigned long long", spelled="unsigned long long", odd="unsigned long long", key="unsigned long long", i=Py_ssize_t)
    cdef unsigned long long fingerprint(self, Py_ssize_t count) noexcept
