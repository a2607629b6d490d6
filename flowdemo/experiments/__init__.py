"""The experiments of a lecture on flow matching (MIT 6.S978, lecture 16), claim by claim.

Each module has two generators of rows and slides: `exact()` needs no network, and
`learned(seed, size)` trains or loads some. Section numbers are the lecture's.
"""
