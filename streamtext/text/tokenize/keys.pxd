cdef unsigned long long MASK, SINGLE, LETTERS, LONG, PAIR, STIR, SEED, PLACE
cdef Py_ssize_t SHORT, MOST_LETTERS, PADDING

cdef unsigned long long stir(unsigned long long value) noexcept
