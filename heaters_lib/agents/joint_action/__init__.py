"""Learners of what each joint action is worth."""
