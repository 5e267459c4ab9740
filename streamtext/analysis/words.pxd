from streamtext.text cimport characters

cpdef bint is_word(str token) except -1
