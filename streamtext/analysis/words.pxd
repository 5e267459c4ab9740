cimport streamtext.text.tokenize.characters as characters

cpdef bint is_word(str token) except -1
