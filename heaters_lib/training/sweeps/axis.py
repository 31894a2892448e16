"""One axis of a grid: its values, their labels, and the identities by which a store knows them."""

import math
import numbers
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from heaters_lib.compiler.fingerprint import fingerprint

Label = bool | int | float | str  # of one type along an axis, so a new value may change the others' labels
Identity = Label | None  # depends on the value alone


class Axis(NamedTuple):
    values: dict[Label, Any]
    identities: dict[Label, Identity]


def checked_axis(name: str, values: Any) -> Axis:
    """The axis for a list of values, or a dict from labels to values."""
    if not name.isidentifier():
        raise ValueError(f"sweep: an axis is named like a Python argument (got {name!r})")
    if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise ValueError(
            f"sweep: the axis {name} should be a list, or a dict of labelled values (got {values!r})"
        )
    given = np.asarray(values).tolist() if isinstance(values, np.ndarray | xr.DataArray) else list(values)
    if not given:
        raise ValueError(f"sweep: the axis {name} is empty")
    identities = list(map(identity, given))
    found, seen = Axis({}, {}), set()
    items = values.values() if isinstance(values, Mapping) else given
    for label, item, known_as in zip(_labels(given, identities), items, identities, strict=True):
        if isinstance(label, float) and not math.isfinite(label):
            raise ValueError(f"sweep: the axis {name} holds {label}; give it a label, in a dict")
        if label in found.values or repr(known_as) in seen:
            raise ValueError(
                f"sweep: the axis {name} holds {label!r} twice; if the values differ, label them in a dict"
            )
        found.values[label], found.identities[label] = item, known_as
        seen.add(repr(known_as))  # as text, since True == 1
    return found


def identity(value: Any) -> Identity:
    """What tells this value from others, in every process and whatever else its axis holds."""
    match value:
        case None:
            return None
        case bool() | np.bool_():
            return bool(value)
        case numbers.Integral():
            return int(value)
        case numbers.Real() if math.isfinite(value):
            return int(float(value)) if float(value).is_integer() else float(value)
        case str():
            return _text(value)
    # Lambdas, closures, most objects and long arrays share their text with others of their kind.
    ambiguous = re.search(r"<|\.\.\.", getattr(value, "__qualname__", None) or str(value))
    return f"{_text(value)} {fingerprint(value)[:12]}" if ambiguous else _text(value)


def _labels(values: list[Any], identities: list[Identity]) -> list[Label]:
    """The plainest type of label that keeps the values apart, since an axis becomes one array."""
    distinct = len(set(map(repr, identities)))
    kinds: list[tuple[Any, Any]] = [(bool | np.bool_, bool), (numbers.Integral, int), (numbers.Real, float)]
    for kind, convert in kinds:
        if all(isinstance(value, kind) for value in values) and len(set(map(convert, values))) == distinct:
            return list(map(convert, values))
    texts = list(map(_text, values))
    uses = Counter(texts)
    return [
        text if uses[text] == 1 else repr(text) if isinstance(value, str) else str(known_as)
        for value, text, known_as in zip(values, texts, identities, strict=True)
    ]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    # Without memory addresses, which differ in the next process.
    return getattr(value, "__name__", None) or re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))
