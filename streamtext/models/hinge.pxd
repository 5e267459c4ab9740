cimport cython
from streamtext.models.gradient cimport Gradient

cdef class Hinge(Gradient):
    @cython.locals(c=Py_ssize_t, reach=double, side=double, shortfall=double)
    cdef void blame(self, Py_ssize_t label) noexcept
