cimport cython
cimport streamtext.text.tokenize.characters as characters
cimport streamtext.text.tokenize.keys as keys
cimport streamtext.text.tokenize.markup as markup
from streamtext.text.tokenize.tokens cimport Tokens

@cython.locals(point="unsigned int", last="unsigned int", wanted=bint)
cdef Py_ssize_t _put(Tokens tokens, Py_ssize_t at, unsigned int code) except -1

@cython.locals(plain="unsigned int", moved=Py_ssize_t)
cdef Py_ssize_t _move_plain(unsigned int[::1] codes, Py_ssize_t i, Py_ssize_t at, Py_ssize_t length) noexcept

@cython.final
cdef class Cleaner:
    cdef unsigned int[::1] table
    cdef bint keep_case, markup, social

    @cython.locals(length=Py_ssize_t, i=Py_ssize_t)
    cdef Py_ssize_t load(self, str text, Tokens tokens) except -1

    @cython.locals(character=Py_UCS4, code="unsigned int", common="unsigned int", at=Py_ssize_t)
    cdef bint _copy(self, str text, Tokens tokens) except -1

    @cython.locals(
        length=Py_ssize_t, i=Py_ssize_t, at=Py_ssize_t, seen="unsigned int",
        moved=Py_ssize_t, code="unsigned int", character=Py_UCS4, meant=str,
    )
    cdef Py_ssize_t _clean(self, str text, Tokens tokens, bint raw) except -1

    cdef unsigned int _entry(self, unsigned int point) except 0

    @cython.locals(i=Py_ssize_t, code="unsigned int", differs="unsigned int", found="unsigned int")
    cdef bint _has_run(self, Tokens tokens, Py_ssize_t length) noexcept

    @cython.locals(
        i=Py_ssize_t, at=Py_ssize_t, code="unsigned int", letter="unsigned int",
        last="unsigned int", before="unsigned int",
    )
    cdef Py_ssize_t _squeeze(self, Tokens tokens, Py_ssize_t length) except -1
