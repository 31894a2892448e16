"""Learners made for repeated matrix games."""
