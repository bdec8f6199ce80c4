from findling.native.buffer cimport Buffer
from findling.native.strings cimport Text

cdef str string_of(Text text)
cdef int append_utf8(Buffer markup, str xml) except -1
