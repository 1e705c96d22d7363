"""Compiling plain Python with Numba: the cache, its keys, and errors that a user can act on."""
