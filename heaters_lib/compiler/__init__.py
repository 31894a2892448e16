"""Turns plain learners into one compiled loop. Nothing outside this folder imports Numba."""

__all__: list[str] = []
