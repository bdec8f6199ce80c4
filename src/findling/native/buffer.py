"""A growable run of bytes that kernels can fill without the interpreter lock."""

import cython
from cython import cast, size_t
from cython.cimports.cpython.buffer import PyBUF_READ
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.findling.native.machine import store64, u8_p, u64
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy, memset


@cython.final
@cython.cclass
class Buffer:
    """Growing may move `data`, so a pointer into it lasts only until the next call."""

    def __dealloc__(self):
        free(self.data)

    def reserve(self, size: size_t) -> u8_p:
        """Make room for `size` more bytes, and return where they would go."""
        if self.size + size + SLACK > self.capacity:
            capacity: size_t = max(self.size + size + SLACK, 2 * self.capacity)
            data: u8_p = cast(u8_p, realloc(self.data, capacity))
            if not data:
                with cython.gil:
                    raise MemoryError
            self.data, self.capacity = data, capacity
        return self.data + self.size

    def extend(self, size: size_t) -> u8_p:
        """Add `size` bytes, for the caller to fill."""
        start: u8_p = self.reserve(size)
        self.size += size
        return start

    def zeros(self, size: size_t) -> u8_p:
        return cast(u8_p, memset(self.extend(size), 0, size))

    def append(self, data: cython.p_const_void, size: size_t) -> cython.int:
        memcpy(self.extend(size), data, size)
        return 0

    def push(self, value: u64) -> cython.int:
        store64(self.extend(8), value)
        return 0

    def push_varint(self, value: u64) -> cython.int:
        at: u8_p = self.reserve(10)
        while value >= 128:
            at[0] = value & 127 | 128
            at += 1
            value >>= 7
        at[0] = value
        self.size = at + 1 - self.data
        return 0

    def view(self) -> memoryview:
        """The bytes, uncopied: valid while the buffer lives unchanged."""
        self.reserve(0)
        return PyMemoryView_FromMemory(cast(cython.p_char, self.data), self.size, PyBUF_READ)
