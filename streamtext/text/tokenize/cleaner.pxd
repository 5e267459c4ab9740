cimport cython
cimport streamtext.base.machine as machine
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.markup as markup
from streamtext.base.machine cimport Block
from streamtext.text.tokenize.tokens cimport Tokens

cdef Py_ssize_t _BEHIND, _ROOMY

@cython.final
cdef class Cleaner:
    cdef unsigned long long[::1] table
    cdef unsigned int[::1] entries
    cdef unsigned char[::1] narrow
    cdef bint keep_case, markup, social, shortened
    cdef unsigned long long seen

    cdef int load(self, str text, Tokens tokens) except -1

    @cython.locals(length=Py_ssize_t, i=Py_ssize_t, end=Py_ssize_t, point="unsigned int", meant=str)
    cdef int _fold(self, str text, Tokens tokens, bint read_markup) except -1

    cdef void _reserve(self, Py_ssize_t length)

    @cython.locals(
        small=Block, lower=Block, cut_runs=Block, block=Block, letters=Block, third=Block,
        shift=Py_ssize_t, others="unsigned int",
    )
    cdef Py_ssize_t _copy_plain(self, Py_ssize_t i, Tokens tokens) noexcept

    @cython.locals(character=Py_UCS4)
    cdef int _put_all(self, str text, Tokens tokens) except -1

    @cython.locals(entry="unsigned long long", at=Py_ssize_t, size=Py_ssize_t, before=size_t)
    cdef inline int _put(self, unsigned int point, Tokens tokens) except -1

    cdef unsigned long long _classify(self, unsigned int point) except 0

    @cython.locals(back=Py_ssize_t, letter="unsigned int")
    cdef bint _is_third(self, Py_ssize_t at, Tokens tokens) noexcept

    @cython.locals(before=Py_ssize_t, last="unsigned long long")
    cdef bint _joins(self, unsigned int point, Tokens tokens) noexcept
