"""The base of learners and schedules: immutable, checked settings, declared as annotated class attributes."""

import dataclasses
import functools
import hashlib
import inspect
from typing import Any, Self, dataclass_transform, get_type_hints

import numpy as np
import xarray as xr

from heaters_lib.support import docstrings
from heaters_lib.support.checks import adapter, naming, plain_signature, refuse_unknown
from heaters_lib.support.html import table_html
from heaters_lib.support.tracebacks import with_short_tracebacks

_GIVEN = "_given"  # the names of the settings that were given; an object that has it is complete


class _Settings:
    """Unlike a property, this gives way to a learner's table of the same name."""

    def __get__(self, owner: Any, cls: Any) -> dict[str, Any]:
        return {field.name: getattr(owner or cls, field.name, None) for field in dataclasses.fields(cls)}


@dataclass_transform(kw_only_default=True, field_specifiers=(dataclasses.field,))
@dataclasses.dataclass(repr=False, eq=False)
class Configurable:
    """A dataclass of keyword settings, each checked against its annotation."""

    @with_short_tracebacks
    def __init_subclass__(cls, working: bool = False) -> None:
        if working:  # the mutable copy that a run works on, not a new kind
            return
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} needs no __init__: declare settings as `alpha: float = 0.1` in the class, "
                "and make tables in start(self, seat)"
            )
        # A dataclass would silently ignore a new default that comes without its annotation.
        inherited = {field.name: field.type for field in dataclasses.fields(cls) if field.name in vars(cls)}
        cls.__annotations__ = inherited | inspect.get_annotations(cls)
        kind: Any = cls  # mypy takes `__hash__` below for the class's own, and so the class for unhashable
        cls.__doc__ = cls.__doc__ or " "  # or the dataclass would write its annotations there
        construct = dataclasses.dataclass(cls, kw_only=True, repr=False, eq=False).__init__
        # The settings that tell a class from its bases come first, in the signature and in the docstring.
        declared = (name for base in cls.__mro__ for name in inspect.get_annotations(base))
        own, *taken = plain_signature(construct).parameters.values()
        order = list(dict.fromkeys(declared))
        taken.sort(
            key=lambda setting: order.index(setting.name) if setting.kind is setting.KEYWORD_ONLY else -1
        )
        placed = [setting.name for setting in taken if setting.kind is not setting.KEYWORD_ONLY]

        @with_short_tracebacks
        @functools.wraps(construct)
        def checked(self: Configurable, *args: Any, **settings: Any) -> None:
            if len(args) > len(placed):
                names = ", ".join(f"{setting.name}=" for setting in taken[len(placed) :])
                raise TypeError(f"{cls.__name__} takes these settings by name only: {names}")
            for name in settings.keys() - _adapters(kind).keys():
                if isinstance(vars(cls).get(name), int | float):
                    raise TypeError(
                        f"{cls.__name__}.{name} is a constant: write `{name}: float = ...` for a setting"
                    )
            refuse_unknown(cls.__name__, settings, _adapters(kind))
            for setting in taken[len(args) :]:
                if setting.default is setting.empty and setting.name not in settings:
                    raise TypeError(f"{cls.__name__} needs the setting {setting.name}=")
            construct(self, *args, **settings)
            for name, checker in _adapters(kind).items():
                with naming(cls.__name__, name):
                    setattr(self, name, checker.validate_python(getattr(self, name)))
            self.check()
            vars(self)[_GIVEN] = (*placed[: len(args)], *settings)

        checked.__signature__ = inspect.Signature([own, *taken])  # type: ignore[attr-defined]
        cls.__init__ = checked  # type: ignore[method-assign,assignment]
        entries = docstrings.parameters(cls, [setting.name for setting in taken])
        cls.__doc__ = docstrings.with_section(cls, "Parameters", entries)

    def check(self) -> None:
        """Refuse settings that are wrong together. Override this: it runs whenever an object is made.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class Careful(agents.WoLFPHC):
        ...     def check(self):
        ...         if self.delta_win > self.delta_lose:
        ...             raise ValueError("It should learn faster when it loses")
        >>> Careful(delta_win=0.5)
        Traceback (most recent call last):
        ValueError: It should learn faster when it loses
        """

    settings = _Settings()

    @with_short_tracebacks
    def replace(self, **changes: Any) -> Self:
        """Make a copy with some settings changed.

        Parameters
        ----------
        **changes : any
            New values for settings, by name.

        Returns
        -------
        the same class
            The copy. The original never changes.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> careful = agents.QLearning(alpha=0.5, epsilon=0.1).replace(alpha=0.01)
        >>> careful.alpha, careful.epsilon
        (0.01, 0.1)
        """
        copy = type(self)(**self.settings | changes)
        vars(copy)[_GIVEN] = tuple(given_settings(self) | changes)
        return copy

    def __setattr__(self, name: str, value: Any) -> None:
        if _GIVEN in vars(self):
            raise AttributeError(f"A {type(self).__name__} is immutable: use .replace({name}=...)")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={shown(value)}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    def _repr_html_(self) -> str:
        cls = type(self)
        summary = docstrings.sections(cls)[""].partition("\n\n")[0].strip()
        facts = [fact for fact in [("what", summary), *cls._repr_rows_(self)] if fact[1]]
        settings = [(name, shown(value)) for name, value in self.settings.items()]
        return table_html(facts + settings, title=cls.__name__)

    def _repr_rows_(self) -> list[tuple[str, str]]:
        """Further rows for a notebook's display."""
        return []


def given_settings(made: Configurable) -> dict[str, Any]:
    """Those that were not left to their defaults."""
    return {name: getattr(made, name) for name in vars(made)[_GIVEN]}


@functools.cache
def _adapters(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: adapter(hints[field.name]) for field in dataclasses.fields(cls)}


def shown(value: Any) -> str:
    if isinstance(value, tuple) and any(isinstance(part, np.ndarray | xr.DataArray) for part in value):
        return f"({', '.join(map(shown, value))})"
    if isinstance(value, np.ndarray | xr.DataArray):
        return f"<array {value.shape} {hashlib.sha256(np.asarray(value).tobytes()).hexdigest()[:16]}>"
    return getattr(value, "__qualname__", None) or repr(value)
