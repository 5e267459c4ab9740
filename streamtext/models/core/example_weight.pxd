from libc cimport math

cdef double QUANTUM, _MIN_WEIGHT, _MAX_WEIGHT

cdef double quantised(double amount) noexcept
cpdef double checked(object weight) except -1
