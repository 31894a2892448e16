"""The progress bar of everything that takes a while."""

import os
from typing import Any


def progress_bar(label: str, total: int, wanted: bool, **options: Any) -> Any:
    """A tqdm bar that shows only to a person, only after half a second, and leaves nothing behind."""
    from tqdm.auto import tqdm  # in a notebook this loads the widgets, so not before it is needed

    hidden = not wanted or os.environ.get("HEATERS_PROGRESS") == "0"
    return tqdm(desc=label, total=total, delay=0.5, leave=False, disable=hidden or None, **options)
