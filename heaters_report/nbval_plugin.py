"""Loaded by pytest: keeps nbval from comparing progress, and text that it also compares elsewhere."""

import os
from typing import Any

# A slider's pictures have a digest, and an opening finding is stated again where it is computed.
REPEATED = (r"(?<=data:image/png;base64,)[^\"]+(?=\" alt=)", r"(?s)\A<!-- opening -->.*")


def pytest_collectstart(collector: Any) -> None:
    if hasattr(collector, "sanitize_patterns"):
        collector.sanitize_patterns |= dict.fromkeys(REPEATED, "")
        os.environ["HEATERS_PROGRESS"] = "0"
