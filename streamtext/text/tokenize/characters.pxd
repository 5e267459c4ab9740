cimport cython

cdef unsigned int CODE, UPPER, WIDE, ALNUM, LETTER, MARK, SOLO, SIGN, PLAIN, KNOWN, UNSTABLE
cdef unsigned int ODD, SPACE, JOINER, KEYCAP, FIRST_TAG, LAST_TAG, FIRST_JAMO, LAST_JAMO

cpdef bint joins_emoji(unsigned int point) noexcept
