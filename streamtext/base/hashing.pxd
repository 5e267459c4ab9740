cdef unsigned long long MASK, ODD

cdef unsigned long long stir(unsigned long long value) noexcept
