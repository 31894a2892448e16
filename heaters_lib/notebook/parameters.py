"""What a notebook's parameters cell declares, and other values made to fit it."""

import ast
import contextlib
import io
import json
import math
import re
import tokenize
import typing
from collections.abc import Callable, Mapping
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple

import yaml

from heaters_lib.support.checks import suggestion

INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds
NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
BRACKETS = {"[": list, "(": tuple, "{": dict}
TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Declaration(NamedTuple):
    """One assignment of a parameters cell."""

    default: Any  # its source, if only running the notebook would tell
    kind: Any
    meaning: str


def declarations(code: str) -> dict[str, Declaration]:
    """The parameters of a cell. Each has the kind of its annotation or else of its default."""
    statements = ast.parse(code).body
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    comments = {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}
    found: dict[str, Declaration] = {}
    plain: dict[str, Any] = {}
    for node in statements:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pass
            case ast.Assign(targets, value):
                values = [value] * len(targets)
            case ast.AnnAssign(target, _, ast.expr() as value):
                targets, values = [target], [value]
            case _:  # what it assigns again, as in `if quick: runs = 3`, is known only by running it
                for name in found.keys() & _assigned(node):
                    found[name] = found[name]._replace(default=" ".join(ast.unparse(node).split()))
                    plain.pop(name, None)
                continue
        comment = comments.get(node.lineno) or comments.get(node.end_lineno or 0, "")
        for name, value in zip(map(ast.unparse, targets), values, strict=False):
            default, kind = ast.unparse(value), Any
            with contextlib.suppress(Exception):  # it needs an import or a call, or is no plain data
                json.dumps(computed := eval(default, {"__builtins__": {}} | plain))
                default, kind, plain[name] = computed, _kind(computed), computed
            if isinstance(node, ast.AnnAssign):
                with contextlib.suppress(Exception):
                    kind = eval(ast.unparse(node.annotation), dict(vars(typing)))
            if name.isidentifier():
                found[name] = Declaration(default, kind, comment.lstrip("# ").strip())
    return found


def converted(given: Mapping[str, Any], declared: Mapping[str, Declaration]) -> dict[str, Any]:
    """The given values, or their text, as the declared kinds; a ValueError names the one at fault."""
    values = {}
    for name, value in given.items():
        if name not in declared:
            raise ValueError(f"There is no parameter {name!r}. {suggestion(name, declared)}")
        try:
            values[name] = _convert(value, declared[name].kind)
        except ValueError as reason:
            raise ValueError(f"Parameter {name} {reason} (got {value!r})") from None
    return values


def check_parameters(namespace: dict[str, Any], check: Callable[[dict[str, Any]], Any] | None = None) -> None:
    """Convert what papermill injected, and refuse a wrong name or kind. `check` then gets the values."""
    cells = namespace.get("In", [])
    injected = max((index for index, code in enumerate(cells) if code.startswith(INJECTED)), default=0)
    first_check = next((index for index, code in enumerate(cells) if "check_parameters(" in code), len(cells))
    declared = _declared_in(cells[:injected])
    names = set(declarations(cells[injected]) if declared else ())
    if first_check < injected:
        # Papermill runs each cell once, so a person is at work, and may have added or changed a parameter.
        names = {name for name in names & declared.keys() if isinstance(namespace[name], str)}
    # A notebook's own cell may have papermill's heading: then it follows the imports, and repeats no name.
    if names & declared.keys() or (names and not re.search(r"(?m)^(import|from) ", cells[injected - 1])):
        namespace |= converted({name: namespace[name] for name in sorted(names)}, declared)
    if check and first_check < len(cells) - 1:  # by now, later cells may have used a name that `check` knows
        check({name: namespace[name] for name in _declared_in(cells[:first_check]) if name in namespace})
    elif check:
        check(namespace)


def scaled(size: int, effort: float, minimum: int = 3) -> int:
    """A count of runs, episodes or steps at the given effort."""
    return max(minimum, round(size * effort))


def _declared_in(cells: list[str]) -> dict[str, Declaration]:
    declared: dict[str, Declaration] = {}
    for code in cells:
        with contextlib.suppress(SyntaxError):  # a slip earlier in an interactive session
            declared |= declarations(code)
    return declared


def _assigned(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):  # their names are their own
        return set()
    nodes = list(ast.walk(statement))
    local = {name for it in nodes if isinstance(it, ast.comprehension) for name in ast.walk(it.target)}
    return {it.id for it in set(nodes) - local if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}


def _kind(*examples: Any) -> Any:
    """The kind that values share. Whoever writes `hare = 3` may well mean to try 2.5."""
    types = set(map(type, examples))
    if types in ({list}, {tuple}):
        items = _kind(*(item for example in examples for item in example))
        return list[items] if list in types else tuple[items, ...]  # type: ignore[valid-type]
    if types == {dict}:
        keys = _kind(*(key for example in examples for key in example))
        return dict[keys, _kind(*(item for example in examples for item in example.values()))]  # type: ignore[misc, valid-type]
    if types in ({int}, {int, float}):
        return int | float
    return types.pop() if types in ({bool}, {float}, {str}) else Any


def _convert(value: Any, kind: Any) -> Any:
    origin, parts, word = typing.get_origin(kind) or kind, typing.get_args(kind), str(value).strip().lower()
    if kind in (int, float, int | float):
        return _number(value, kind)
    if origin in (list, tuple, dict):
        return _collection(value, origin, parts)
    if kind is str:
        return _require(isinstance(value, str), value, "text")
    if kind is bool:
        return _require(word in TRUTH, TRUTH.get(word), "true or false")
    if origin is Literal:
        choices = {str(part): part for part in parts}
        return _require(str(value) in choices, choices.get(str(value)), f"one of {', '.join(choices)}")
    union = origin in (UnionType, typing.Union)
    if word in ("none", "null", "~", "") and (NoneType in parts or not union):
        return None
    if union:
        *others, last = sorted(set(parts) - {NoneType}, key=lambda part: (part is str, str(part)))
    else:  # nothing is declared, so the value's own look decides
        others = [int | float, bool] * (word not in ("yes", "no"))
        others += [BRACKETS[word[0]]] if word[0] in BRACKETS else []
        last = None
    for option in others:
        with contextlib.suppress(ValueError):
            return _convert(value, option)
    return _convert(value, last) if last else value


def _number(value: Any, kind: Any) -> float:
    """A number in the one spelling that means the same in every country."""
    text = str(value).strip()
    form = "a finite number written like 0.25, 5000 or 5e3, with no comma or unit"
    _require(NUMBER.fullmatch(text) and math.isfinite(float(text)), text, form)
    if re.fullmatch(r"[+-]?0\d+", text):
        raise ValueError("is ambiguous, since YAML reads a leading zero as octal: drop the zero")
    if kind is not float and re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", text):
        raise ValueError(f"is ambiguous: write {text.replace('.', '')} or {float(text):g}")
    if kind is not float and float(text).is_integer():
        return int(Decimal(text))
    return _require(kind is not int, float(text), "a whole number")


def _collection(value: Any, origin: type, parts: tuple[Any, ...]) -> Any:
    if isinstance(value, str):
        text = value.strip()
        if re.match(r"\[?\s*\(", text):  # Python's tuples, which YAML lacks
            text = re.sub(r"""".*?"|'.*?'|[()]""", lambda it: {"(": "[", ")": "]"}.get(it[0], it[0]), text)
        with contextlib.suppress(yaml.YAMLError):
            value = yaml.load(text if text.startswith(("[", "{")) else f"[{text}]", yaml.BaseLoader)
    if origin is dict:
        keys, items = parts or (Any, Any)
        _require(isinstance(value, dict), value, "a mapping, such as {a: 1, b: 2}")
        return {_convert(key, keys): _convert(item, items) for key, item in value.items()}
    _require(isinstance(value, list | tuple), value, "a list, such as [1, 2]")
    kinds = parts if origin is tuple and parts and ... not in parts else (parts[:1] or (Any,)) * len(value)
    return _require(len(kinds) == len(value), origin(map(_convert, value, kinds)), f"{len(kinds)} values")


def _require(holds: Any, value: Any, wanted: str) -> Any:
    if not holds:
        raise ValueError(f"should be {wanted}")
    return value
