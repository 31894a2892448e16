"""Learners made for repeated matrix games."""

__all__: list[str] = []
