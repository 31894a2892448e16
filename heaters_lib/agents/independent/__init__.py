"""Learners of their own actions, to which the others are part of the environment."""

__all__: list[str] = []
