"""Learners that build a model, and use it to come to terms with the others."""

__all__: list[str] = []
