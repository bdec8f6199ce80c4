from findling.query.nodes cimport Group

cpdef Group parse(str text, bint plain=*, bint limited=*)
