"""Loaded by pytest: keeps nbval from comparing text that only repeats what it compares elsewhere."""

from typing import Any

# A slider's pictures have a digest, and an opening finding is stated again where it is computed.
REPEATED = (r"(?<=data:image/png;base64,)[^\"]+(?=\" alt=)", r"(?s)\A<!-- opening -->.*")


def pytest_collectstart(collector: Any) -> None:
    if hasattr(collector, "sanitize_patterns"):
        collector.sanitize_patterns |= dict.fromkeys(REPEATED, "")
