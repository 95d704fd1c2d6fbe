"""Compiles through the C API, for tests that put one source through every way in."""

import ctypes
import os
from ctypes import byref, c_char_p, c_size_t, c_void_p

from .processes import BUILD

library = ctypes.CDLL(str(BUILD / "lib/libkjit.so"))


class RefusedError(Exception):
    pass


def call(name, *arguments):
    function = getattr(library, name)
    function.restype = c_void_p
    if error := c_void_p(function(*arguments)):
        library.kjit_error_text.restype = c_char_p
        text = library.kjit_error_text(error).decode()
        library.kjit_error_free(error)
        raise RefusedError(text)


def ptx_of(source, **settings):
    """`source` is a path, or the bytes of a file with one kernel."""
    options, kernel, ptx = c_void_p(), c_void_p(), c_char_p()
    try:
        call("kjit_options_create", byref(options))
        for name, value in ({"arch": "sm_80"} | settings).items():
            call("kjit_options_set", options, name.encode(), value.encode())
        rest = (None, None, options, byref(kernel))
        if isinstance(source, bytes):
            call("kjit_compile_text", b"text.py", source, c_size_t(len(source)), *rest)
        else:
            call("kjit_compile_file", os.fsencode(source), *rest)
        call("kjit_kernel_ptx", kernel, byref(ptx))
        return ptx.value.decode()
    finally:
        library.kjit_kernel_free(kernel)
        library.kjit_options_free(options)
