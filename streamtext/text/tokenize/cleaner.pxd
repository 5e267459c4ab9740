cimport cython
cimport streamtext.base.machine as machine
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.markup as markup
from streamtext.base.machine cimport Block
from streamtext.text.tokenize.tokens cimport Tokens

cdef Py_ssize_t _BEHIND, _ROOMY

@cython.final
cdef class Cleaner:
    cdef unsigned int[::1] table
    cdef unsigned char[::1] narrow
    cdef bint keep_case, markup, social, shortened
    cdef unsigned int seen
    cdef Py_ssize_t emoji_end

    cdef int load(self, str text, Tokens tokens) except -1

    @cython.locals(length=Py_ssize_t, i=Py_ssize_t, end=Py_ssize_t, character=Py_UCS4, meant=str)
    cdef int _fold(self, str text, Tokens tokens, bint read_markup) except -1

    @cython.locals(
        small=Block, lower=Block, cut_runs=Block, block=Block, letters=Block, third=Block,
        shift=Py_ssize_t, others="unsigned int",
    )
    cdef Py_ssize_t _copy_plain(self, Py_ssize_t i, Tokens tokens) noexcept

    @cython.locals(code="unsigned int", at=Py_ssize_t, end=Py_ssize_t, back=Py_ssize_t, joins=bint)
    cdef inline void _put(self, unsigned int point, Tokens tokens)

    cdef bint _can_join(self, unsigned int point, Tokens tokens) noexcept
