import ctypes
import mmap

import numpy as np


def against_a_guard_page(array):
    """A copy that ends where memory does, so that reading past it is fatal."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + size), mmap.PAGESIZE, 0) == 0
    copy = memory[size - array.nbytes : size].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def guarded(feeds):
    return {name: against_a_guard_page(array) for name, array in feeds.items()}
