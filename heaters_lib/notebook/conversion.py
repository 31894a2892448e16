"""A parameter's value from the text that a person typed. Pydantic converts; this file reads the spellings."""

import contextlib
import math
import re
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import yaml
from pydantic import BeforeValidator, Field, StrictBool, TypeAdapter, ValidationError

NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
WORDS = {"true": True, "false": False, "none": None, "null": None, "~": None, "": None}
ANSWERS = {"yes": True, "no": False}  # only where true or false is expected
BRACKETS = {"[": list, "(": tuple, "{": dict}
# Plainer words for pydantic's complaints, by the type of its error.
REASONS = {
    "string_type": "should be text",
    "int_from_float": "should be a whole number",
    "dict_type": "should be a mapping, such as {a: 1, b: 2}",
    "missing": "has too few values",
    "too_long": "has too many values",
    "bool_type": "should be true or false",
    **dict.fromkeys(["list_type", "tuple_type"], "should be a list, such as [1, 2]"),
}


def convert(name: str, value: Any, kind: Any) -> Any:
    """The value, or its text, as the type `kind`."""
    try:
        return TypeAdapter(_from_text(kind)).validate_python(value)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] == "none_required")
        reason = REASONS.get(problem["type"]) or re.sub("^(Value error,|Input) ", "", problem["msg"])
        raise ValueError(f"Parameter {name} {reason} (got {value!r})") from None


def type_of(*examples: Any) -> Any:
    """The type that values share. Whoever writes `hare = 3` may well mean to try 2.5."""
    types = set(map(type, examples))
    if types in ({list}, {tuple}):
        items = type_of(*(item for example in examples for item in example))
        return list[items] if list in types else tuple[items, ...]  # type: ignore[valid-type]
    if types == {dict}:
        keys = type_of(*(key for example in examples for key in example))
        return dict[keys, type_of(*(item for example in examples for item in example.values()))]  # type: ignore[misc, valid-type]
    if types in ({int}, {int, float}):
        return int | float
    return types.pop() if types in ({bool}, {float}, {str}) else Any


def _from_text(kind: Any) -> Any:
    """The same type with, at each of its levels, a validator that reads text."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind in (str, ...):
        return kind
    if origin in (UnionType, Union) and kind != int | float:  # text comes last, since everything is text
        options = sorted(parts, key=lambda part: (part is not NoneType, part is str, str(part)))
        return Annotated[Union[*map(_from_text, options)], Field(union_mode="left_to_right")]
    if origin in (list, tuple, dict):
        parts = {list: (*parts, Any)[:1], tuple: parts or (Any, ...), dict: (*parts, Any, Any)[:2]}[origin]
        return Annotated[origin[*map(_from_text, parts)], BeforeValidator(_collection)]
    if kind in (int, float, int | float):
        return Annotated[kind, BeforeValidator(lambda value: _number(value, is_count=kind is not float))]
    if origin is Literal:
        choices = {str(part): part for part in parts}
        return Annotated[kind, BeforeValidator(lambda value: choices.get(str(value), value))]
    if kind is bool:
        return Annotated[StrictBool, BeforeValidator(lambda value: (WORDS | ANSWERS).get(_word(value)))]
    return Annotated[kind if kind is NoneType else Any, BeforeValidator(_guess)]


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _guess(value: Any) -> Any:
    """Where no type is declared, the value's own look decides."""
    with contextlib.suppress(ValueError):
        return convert("", value, BRACKETS.get(_word(value)[:1], int | float))
    return WORDS.get(_word(value), value)


def _number(value: Any, is_count: bool) -> float:
    """A number in the one spelling that means the same in every country."""
    text = str(value).strip()
    if not (NUMBER.fullmatch(text) and math.isfinite(float(text))):
        raise ValueError("should be a finite number written like 0.25, 5000 or 5e3, with no comma or unit")
    if re.fullmatch(r"[+-]?0\d+", text):
        raise ValueError("is ambiguous, since YAML reads a leading zero as octal: drop the zero")
    if is_count and re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", text):
        raise ValueError(f"is ambiguous: write {text.replace('.', '')} or {float(text):g}")
    return int(Decimal(text)) if is_count and float(text).is_integer() else float(text)


def _collection(value: Any) -> Any:
    """A list or a mapping of texts, from `[3, 4]`, `(3, 4)`, `3, 4` or `{a: 3}`."""
    if isinstance(value, str):
        text = value.strip()
        if re.match(r"\[?\s*\(", text):  # Python's tuples, which YAML lacks
            text = re.sub(r"""".*?"|'.*?'|[()]""", lambda it: {"(": "[", ")": "]"}.get(it[0], it[0]), text)
        with contextlib.suppress(yaml.YAMLError):
            return yaml.load(text if text.startswith(("[", "{")) else f"[{text}]", yaml.BaseLoader)
    return value
