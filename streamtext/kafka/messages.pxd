cpdef object order_of(object parts, object records, object index)
