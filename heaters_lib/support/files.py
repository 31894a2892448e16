"""Writing files so that no failure leaves half of one."""

import os
from collections.abc import Mapping
from pathlib import Path

TEMPORARY_FILES = ".*.draft"  # what a killed process may leave behind


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write every changed file beside its place and only then move them in, so a full disk spoils none."""
    temporaries = {
        path: path.with_name(f".{path.name}.{os.getpid()}.draft")
        for path, content in files.items()
        if not path.exists() or path.read_bytes() != content
    }
    try:
        for path, temporary in temporaries.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, temporary in temporaries.items():
            temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # a failed write names no file
    finally:
        for temporary in filter(Path.exists, temporaries.values()):
            temporary.unlink()
