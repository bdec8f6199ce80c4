cdef object parse_bare(str text, str field, Py_ssize_t start)
cdef object parse_quoted(str text, str field, Py_ssize_t slop)
cdef list parse_plain(str text)
