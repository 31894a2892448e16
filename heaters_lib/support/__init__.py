"""Plumbing that knows no game and no learner."""

__all__: list[str] = []
