cimport cython
cimport streamtext.analysis.sentences as sentences
from streamtext.analysis.cap cimport Ranking
from streamtext.analysis.words cimport is_word
from streamtext.text.scanner cimport Scanner
from streamtext.text.vocabulary.table cimport Table
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary

cdef Py_ssize_t WORD, FUNCTION, NEAR, _BREAK, KINDS, _REACH
cdef double _WORD_WORTH

@cython.final
cdef class CorpusCounts:
    cdef readonly Scanner scanner
    cdef readonly Vocabulary vocabulary
    cdef readonly set function_words
    cdef readonly double word_error, phrase_error
    cdef readonly Py_ssize_t ngrams, window, scopes
    cdef public list pinned
    cdef readonly Table table
    cdef Vector work
    cdef Py_ssize_t max_bytes
    cdef long long[::1] texts, sentences, words
    cdef int[::1] marks

    cpdef Py_ssize_t add_scope(self) except -1

    @cython.locals(found=Py_ssize_t, words=Py_ssize_t, count=Py_ssize_t)
    cpdef void add(self, str text, tuple scopes)

    cdef void _total(self, Py_ssize_t scope, Py_ssize_t found, Py_ssize_t words) noexcept

    @cython.locals(words=Py_ssize_t, i=Py_ssize_t, word=Py_ssize_t, kind=Py_ssize_t, name=str)
    cdef Py_ssize_t _add_sentence(self, Vector sentence, tuple scopes) except -1

    @cython.locals(size=Py_ssize_t, i=Py_ssize_t, kind=Py_ssize_t, firsts=Py_ssize_t, order=Py_ssize_t)
    cdef void _add_phrases(self, Vector sentence, Py_ssize_t scope)

    @cython.locals(size=Py_ssize_t, i=Py_ssize_t, work=Vector)
    cdef void _load(self, Vector sentence, Py_ssize_t scope)

    @cython.locals(
        work=Vector, size=Py_ssize_t, i=Py_ssize_t, j=Py_ssize_t, word=Py_ssize_t, content=bint,
        reach=Py_ssize_t, count=Py_ssize_t, low=Py_ssize_t, start=Py_ssize_t,
    )
    cdef void _add_neighbours(self, Vector sentence, Py_ssize_t scope)

    cdef Py_ssize_t _pair(self, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t count) except -1

    @cython.locals(start=Py_ssize_t, i=Py_ssize_t)
    cdef void _pair_in_place(self, Py_ssize_t firsts, Py_ssize_t seconds, Py_ssize_t count)

    cdef inline void _count(self, Py_ssize_t feature, Py_ssize_t scope, Py_ssize_t kind) noexcept

    @cython.locals(
        size=Py_ssize_t, ranking=Ranking, words="unsigned char[::1]", feature=Py_ssize_t,
        kind=Py_ssize_t, scope=Py_ssize_t, word_loss=double, phrase_loss=double,
    )
    cdef void _prune(self)

    cpdef tuple totals(self, Py_ssize_t scope)
    cdef int find_pair(self, int first, int second) except -2

    @cython.locals(feature=Py_ssize_t)
    cpdef object count(self, str name, Py_ssize_t scope)
