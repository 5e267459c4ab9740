cimport cython

cdef unsigned int CODE, UPPER, WIDE, ALNUM, LETTER, MARK, SOLO, SIGN, PLAIN, KNOWN, UNSTABLE
cdef unsigned int ODD, SPACE
