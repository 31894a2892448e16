"""A folder of results that can be made again. Any fault in it costs only that work."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from heaters_lib.support.files import write_together

LIMIT = 500_000_000  # bytes; the entries that have lain unused the longest go first
_SUFFIX = ".compiled"


def folder() -> Path | None:
    chosen = os.environ.get("HEATERS_CACHE") or platformdirs.user_cache_dir("heaters-lib", appauthor=False)
    return None if chosen.lower() in ("0", "off", "no", "false") else Path(os.path.expanduser(chosen))


def read(key: str) -> bytes | None:
    if place := folder():
        with suppress(OSError):
            stored = (place / (key + _SUFFIX)).read_bytes()
            if stored[:32] == _checksum(key, stored[32:]):
                with suppress(OSError):  # a folder that is read-only still serves
                    os.utime(place / (key + _SUFFIX))
                return stored[32:]
    return None


def write(key: str, content: bytes) -> None:
    if place := folder():
        with suppress(OSError):
            place.mkdir(0o700, parents=True, exist_ok=True)  # what lies here will be run
            write_together({place / (key + _SUFFIX): _checksum(key, content) + content})
            _trim(place)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _trim(place: Path) -> None:
    """The folder may hold a user's files too. Ours are the entries, and any that a crash left behind."""
    ours = [(path.stat(), path) for path in place.glob(f"*{'[0-9a-f]' * 64}{_SUFFIX}*")]
    kept = 0
    for status, path in sorted(ours, key=lambda entry: -entry[0].st_mtime_ns):
        kept += status.st_size
        if kept > LIMIT:
            path.unlink(missing_ok=True)
