"""The parameters of every notebook: one model checks them for the builder and under plain papermill."""

import ast
import itertools
import re
from collections.abc import Mapping
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field

from heaters_lib.support.checks import Index, Integer, Number, Probability, suggestion
from heaters_lib.support.memory import require_memory, require_shared_memory

INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds
BYTES_PER_EPISODE = 20 * 3 * 8 * 3  # 20 results of 3 floats for each run and episode, and working copies
PLAIN_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def _real(value: Any) -> Any:
    """Read the text of a number, in the one spelling that means the same in every country."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not PLAIN_NUMBER.fullmatch(text):
        raise ValueError("should be a finite number written like 0.25, 5000 or 5e3, with no comma or unit")
    if re.fullmatch(r"[+-]?0\d+", text):
        raise ValueError("is ambiguous, since YAML reads a leading zero as octal: drop the zero")
    return int(text) if re.fullmatch(r"[+-]?[\d_]+", text) else float(text)


def _whole(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value.strip()):
        thousands, units = value.replace(".", ""), value.partition(".")[0]
        raise ValueError(f"is ambiguous: write {thousands} or {units}")
    return _real(value)


def _pair(value: Any) -> Any:
    if isinstance(value, str):
        value = value.strip().strip("[]()").split(",")
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("should be two temperatures, such as [11, 14]")
    return value


def _optional(value: Any) -> Any:
    return None if isinstance(value, str) and value.lower() in ("none", "null", "~", "") else value


Real, Whole = BeforeValidator(_real), BeforeValidator(_whole)
Rate = Annotated[Number, Field(gt=0, le=1), Real]
Degree = Annotated[Index, Field(le=19), Whole]


class Parameters(pydantic.BaseModel, frozen=True, extra="forbid"):
    """Every parameter that a notebook may declare, with the default that it must give it."""

    episodes: Annotated[Integer, Field(ge=100), Whole] = Field(5000, description="Episodes in a run")
    steps: Annotated[Integer, Field(ge=20, le=10**6), Whole] = Field(500, description="Steps in an episode")
    runs: Annotated[Integer, Field(ge=3), Whole] = Field(20, description="Independent runs of an experiment")
    seed: Annotated[Index, Field(lt=2**32), Whole] = Field(0, description="Root of every random stream")
    workers: Annotated[Annotated[Integer, Field(ge=1, le=1024), Whole] | None, BeforeValidator(_optional)] = (
        Field(None, description="Threads, or none for every core; results do not depend on it")
    )
    alpha: Rate = Field(0.9, description="Learning rate of the action values")
    gamma: Annotated[Probability, Field(lt=1), Real] = Field(0.9, description="Discount factor")
    delta_win: Rate = Field(0.05, description="Policy step of WoLF-PHC when winning")
    delta_lose: Rate = Field(0.2, description="Policy step of WoLF-PHC when losing")
    exploration: Annotated[Number, Field(gt=0), Whole] = Field(
        200, description="Episodes of purely random play, before epsilon starts to fall"
    )
    decay: Annotated[Probability, Real] = Field(0.95, description="Share of its temperature the room keeps")
    noise_sd: Annotated[Number, Field(ge=0, le=10), Real] = Field(
        0.25, description="Standard deviation of the room's noise, in degrees"
    )
    targets: Annotated[tuple[Degree, Degree], BeforeValidator(_pair)] = Field(
        (11, 14), description="Targets of the two heaters in the mixed game"
    )
    cooperative_target: Degree = Field(13, description="Target of both heaters in the cooperative game")
    start: Degree = Field(9, description="Temperature at the start of an episode")
    effort: Annotated[Number, Field(gt=0, le=10), Real] = Field(
        1, description="Factor on the number and length of the companion's runs"
    )


def validate(given: Mapping[str, Any]) -> Parameters:
    """The defaults with `given` laid over them, or a ValueError that names each parameter at fault."""
    for name in given:
        if name not in Parameters.model_fields:
            raise ValueError(f"There is no parameter {name!r}. {suggestion(name, Parameters.model_fields)}")
    try:
        chosen = Parameters(**given)
    except pydantic.ValidationError as error:
        reasons = {
            str(problem["loc"][0]): problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            for problem in error.errors()
        }
        lines = [f"Parameter {name} {reason} (got {given[name]!r})" for name, reason in reasons.items()]
        raise ValueError("\n".join(lines)) from None
    if chosen.delta_lose < chosen.delta_win:
        raise ValueError(
            f"Parameter delta_lose ({chosen.delta_lose}) should be at least delta_win ({chosen.delta_win})"
        )
    require_room(chosen)
    return chosen


def require_room(chosen: Parameters, notebooks: int = 1) -> None:
    """Refuse sizes whose results would not fit in memory, with so many notebooks running at once."""
    size = BYTES_PER_EPISODE * chosen.runs * chosen.episodes
    what = f"Training with runs={chosen.runs} and episodes={chosen.episodes}"
    require_memory(size, what)
    if notebooks > 1:
        require_shared_memory(size * notebooks, f"{what}, in {notebooks} notebooks at once (see --jobs),")


def _assigned(code: str) -> list[str]:
    """The names to which a cell assigns."""
    targets = (node.targets for node in ast.parse(code).body if isinstance(node, ast.Assign))
    return [target.id for target in itertools.chain(*targets) if isinstance(target, ast.Name)]


def check_parameters(namespace: dict[str, Any]) -> None:
    """Check a notebook's parameters, those that papermill adds included, and convert them in place."""
    injected = [
        name
        for declared, code in itertools.pairwise(namespace.get("In", ()))
        if code.startswith(INJECTED)
        for name in _assigned(code)
        if name not in _assigned(declared)  # a reader's copy may declare parameters of its own
    ]
    given = {name: namespace[name] for name in [*injected, *Parameters.model_fields] if name in namespace}
    chosen = validate(given)
    for name in given:
        value = getattr(chosen, name)
        if value != given[name] or not isinstance(given[name], int):  # 200 stays 200 in the prose, not 200.0
            namespace[name] = value


def scaled(size: int, effort: float, minimum: int = 3) -> int:
    """A count of runs, episodes or steps at the given effort."""
    return max(minimum, round(size * effort))
