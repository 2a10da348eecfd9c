"""The built-in Z80 assembler, which gives the bytes that pasmo and sjasmplus agree on.

It takes what either of them takes, as far as it can, and the local labels and macros of pyz80, in
which the rig's own sources are written. Where they would give different bytes, it refuses.
"""
