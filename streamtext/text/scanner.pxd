cimport cython
cimport streamtext.base.hashing as hashing
cimport streamtext.base.machine as machine
from streamtext.text.reading cimport Reading
from streamtext.text.tokenize.derived cimport DerivedFeatures
from streamtext.text.tokenize.token_filter cimport TokenFilter
from streamtext.text.tokenize.tokenizer cimport Tokenizer
from streamtext.text.tokenize.tokens cimport Tokens
from streamtext.text.vocabulary.vector cimport Vector
from streamtext.text.vocabulary.vocabulary cimport Vocabulary
from streamtext.text.vocabulary.weighting cimport Weighting

cdef Py_ssize_t _MAX_TEXT, _LONGEST_AHEAD

@cython.final
cdef class Scanner:
    cdef readonly object features
    cdef readonly Vocabulary vocabulary
    cdef readonly Weighting weighting
    cdef Tokenizer tokenizer
    cdef TokenFilter token_filter
    cdef DerivedFeatures derived_features
    cdef Tokens tokens
    cdef Vector vector
    cdef Py_ssize_t ngrams, sequence
    cdef readonly bint allow_negative
    cdef bint once, reading, plugins
    cdef Reading current, next, last
    cdef unsigned long long hashed
    cdef list values

    cpdef Vector scan(self, object document, bint learning)
    cdef Vector encode(self, bint learning)

    @cython.locals(current=Reading)
    cdef int read(self, object document) except -1
    cdef int check(self, object document) except -1
    cdef inline bint _is_safe(self, object document, Py_ssize_t longest) except -1
    @cython.locals(last=Reading, offset=Py_ssize_t)
    cdef int read_ahead(self, list documents, Py_ssize_t index) except -1
    cdef inline int _hash(self, Reading reading) except -1
    cdef inline void _find(self, Reading reading) noexcept
    cdef inline int require_idle(self) except -1
    @cython.locals(text=str, name=str, value=double)
    cdef list _read(self, object document, Reading reading)
    @cython.locals(tokens=Tokens)
    cdef int _read_text(self, str text, Reading reading) except -1
    cdef unsigned long long token_hash(self) noexcept
    @cython.locals(first=Py_ssize_t, i=Py_ssize_t, total="unsigned long long", value="unsigned long long", name="unsigned long long")
    cdef unsigned long long fingerprint(self) except? 0

    @cython.locals(most=Py_ssize_t)
    cdef inline int reserve(self) except -1
    @cython.locals(tokens=Tokens, vector=Vector, i=Py_ssize_t)
    cdef Vector look_up(self, bint grow)

    cpdef list words(self, str text)
