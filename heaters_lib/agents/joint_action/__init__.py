"""Learners of what each joint action is worth."""

__all__: list[str] = []
