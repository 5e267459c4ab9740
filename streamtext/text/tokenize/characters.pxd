cimport cython

cdef unsigned int CODE, UPPER, ALNUM, LETTER, MARK, SOLO, SIGN, KNOWN, UNSTABLE
cdef unsigned int SPACE, JOINER, KEYCAP, FIRST_TAG, LAST_TAG, FIRST_JAMO, LAST_JAMO

cdef unsigned int enter(unsigned int point, bint keep_case, bint signs) except 0
cpdef bint joins_emoji(unsigned int point) noexcept
