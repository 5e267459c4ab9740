cimport cython
from streamtext.models.linear.adagrad cimport AdaGrad

cdef class Hinge(AdaGrad):
    @cython.locals(c=Py_ssize_t, self_influence=double, side=double, shortfall=double)
    cdef void loss_gradient(self, Py_ssize_t label) noexcept
