"""The evaluator of Haar cascades, which all detection, tracking and explanation use.

`evaluator` is the entry point. It passes the `tables` of a cascade to the Numba `kernel`, which is
written with the vector operations of `simd`. Those two modules import Numba, so they are imported
on first use, or in the background by `warm_up`.
"""
