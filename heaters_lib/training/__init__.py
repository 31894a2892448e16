"""Trains any learners on any game, and gathers the runs into datasets."""
