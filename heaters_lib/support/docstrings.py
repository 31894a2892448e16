"""Complete a class's NumPy-style docstring, so that what subclasses share is written once."""

import inspect
import re
from collections.abc import Iterable

_HEADING = re.compile(r"^([A-Z][\w ]+)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+).*(?:\n(?: .*)?$)*", re.MULTILINE)  # a name, and the indented lines under it
_ORDER = ("", "Parameters", "Attributes", "Raises", "See Also", "Notes", "References", "Examples")


def sections(cls: type) -> dict[str, str]:
    """The text under each heading of the class's own docstring, and under "" what precedes them."""
    opening, *rest = _HEADING.split(inspect.cleandoc(cls.__doc__ or ""))
    return {"": opening} | dict(zip(rest[::2], rest[1::2], strict=True))


def with_section(cls: type, heading: str, text: str) -> str:
    """The class's docstring, with this section added or replaced."""
    parts = sections(cls) | {heading: text}
    names = [name for name in dict.fromkeys([*_ORDER, *parts]) if parts.get(name)]
    return "\n\n".join(f"{name}\n{'-' * len(name)}\n" * bool(name) + parts[name].strip() for name in names)


def parameters(cls: type, names: Iterable[str]) -> str:
    """An entry for each name, from the nearest class that describes it."""
    described = (sections(base).get("Parameters", "") for base in reversed(cls.__mro__))
    entries = {entry[1]: entry[0].rstrip() for text in described for entry in _ENTRY.finditer(text)}
    return "\n".join(entries.get(name, name) for name in names)
