"""A notebook's parameters: what its parameters cell declares, and the values that replace the defaults."""

import ast
import contextlib
import io
import json
import re
import tokenize
import typing
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import InstanceOf

from heaters_lib.notebook.conversion import convert, type_of
from heaters_lib.support.checks import Integer, Number, public, suggestion

INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds


@public
def check_parameters(
    namespace: InstanceOf[dict], check: Callable[[dict[str, Any]], Any] | None = None
) -> None:
    r"""Convert the values that papermill gave to a notebook's parameters, and refuse a wrong name or type.

    Call it in the cell after the one tagged `parameters`. Papermill hands over `1e-3` or `[3, 4]` as text,
    and passes a misspelt name without a word. This gives each value the type of the parameter's annotation,
    or else of its default. The manual's page "Your own paper" lists the spellings that each type takes.

    Parameters
    ----------
    namespace : dict
        The notebook's variables, `globals()`. The converted values are written into it.
    check : function or None
        Your own further check. It gets the values as a dict by name, and raises an error to refuse them.

    Raises
    ------
    ValueError
        If the notebook declares no parameter of a given name, or a value does not fit its type.

    Examples
    --------
    In a notebook, write `nb.check_parameters(globals())`. Here a dict stands for a notebook after two cells,
    of which papermill added the second.

    >>> from heaters_lib import notebook as nb
    >>> variables = {"In": ["alpha = 0.9", "# Parameters\nalpha = '1e-3'"], "alpha": "1e-3"}
    >>> nb.check_parameters(variables)
    >>> variables["alpha"]
    0.001
    """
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


@public
def scaled(size: Number, effort: Number, minimum: Integer = 3) -> int:
    """Scale a count of runs, episodes or steps, so that one parameter can make a whole notebook quicker.

    Parameters
    ----------
    size : int
        The count at full effort.
    effort : float
        The factor: 1 for the full size, 0.1 for a tenth of it.
    minimum : int
        The least count with which the experiment still makes sense.

    Returns
    -------
    int
        `size * effort`, rounded, or `minimum` if that is more.

    Examples
    --------
    >>> from heaters_lib import notebook as nb
    >>> nb.scaled(200, effort=0.1), nb.scaled(10, effort=0.1)
    (20, 3)
    """
    return max(minimum, round(size * effort))


class Declaration(NamedTuple):
    """One assignment of a parameters cell."""

    default: Any  # its source, if only running the notebook would tell
    kind: Any
    meaning: str


def declarations(code: str) -> dict[str, Declaration]:
    """The parameters of a cell. Each has the type of its annotation or else of its default."""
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
                default, kind, plain[name] = computed, type_of(computed), computed
            if isinstance(node, ast.AnnAssign):
                with contextlib.suppress(Exception):
                    kind = eval(ast.unparse(node.annotation), dict(vars(typing)))
            if name.isidentifier():
                found[name] = Declaration(default, kind, comment.lstrip("# ").strip())
    return found


def converted(given: Mapping[str, Any], declared: Mapping[str, Declaration]) -> dict[str, Any]:
    """The given values, or their text, as the declared types; a ValueError names the one at fault."""
    for name in given:
        if name not in declared:
            raise ValueError(f"There is no parameter {name!r}. {suggestion(name, declared)}")
    return {name: convert(name, value, declared[name].kind) for name, value in given.items()}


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
