"""Trains any learners on any game, and gathers the runs into datasets."""

__all__: list[str] = []
