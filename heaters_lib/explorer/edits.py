"""Follow a learner whose cell has been run again. That makes a new class; old objects keep the old one."""

import inspect
import operator
import sys
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from heaters_lib.compiler.fingerprint import fingerprint
from heaters_lib.compiler.inspection import class_attributes, references
from heaters_lib.learner import Learner
from heaters_lib.support.settings import Configurable, given_settings


def latest(definition: Any) -> Any:
    """What the name of a class or function stands for now; the same one, if the name is out of reach."""
    found = _named(definition.__module__, definition.__qualname__)
    return found if isinstance(found, type(definition)) else definition


def _named(module: str, path: str) -> Any:
    with suppress(KeyError, AttributeError):
        return operator.attrgetter(path)(sys.modules[module])


def factory(definition: Any) -> Any:
    """The function inside which a class was defined, as that name stands now; or None."""
    name, is_local, _ = definition.__qualname__.partition(".<locals>.")
    return _named(definition.__module__, name) if is_local else None


def is_current(definition: Any) -> bool:
    """Whether neither a class or function, nor the function that made it, has been defined again since."""
    function = inspect.unwrap(factory(definition))
    if not isinstance(function, FunctionType):
        return latest(definition) is definition
    made = [function.__code__]
    for code in made:  # grows with the definitions inside each
        made += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    methods = [value.__code__ for value in vars(definition).values() if isinstance(value, FunctionType)]
    own = [code for code in methods if code.co_qualname.startswith(definition.__qualname__)]
    return {*map(id, own)} <= {*map(id, made)}


def renewed(learner: Learner, made_by: Any) -> Learner:
    """What the call that made the learner would make now. `made_by` is its `factory` of that time."""
    if (function := factory(type(learner))) not in (made_by, None):
        return _made(function(**_arguments(learner, made_by)), learner)
    new = latest(type(learner))
    return learner if new is type(learner) else _made(new, learner)


def _made(new: Any, old: Learner) -> Learner:
    """From a learner, or from a class, which takes the settings that the old learner was given."""
    if isinstance(new, type) and issubclass(new, Learner):
        return new(**{name: value for name, value in given_settings(old).items() if name in new.settings})
    if not isinstance(new, Learner):
        raise TypeError(f"{type(old).__name__} is no longer a learner: subclass agents.Learner")
    return new


def _arguments(learner: Learner, made_by: Any) -> dict[str, Any]:
    """Those with which the old function makes this very learner. Its settings and closures suggest them."""
    known = dict(learner.settings)
    for method in vars(type(learner)).values():
        if isinstance(method, FunctionType):
            known |= {found.path[0]: found.value for found in references(method) if len(found.path) == 1}
    with suppress(Exception):
        parameters = inspect.signature(made_by).parameters.values()
        guess = {  # one that was left to its default takes the new default
            each.name: known[each.name]
            for each in parameters
            if each.name in known and not np.array_equal(known[each.name], each.default)
        }
        if fingerprint(_made(made_by(**guess), learner)) == fingerprint(learner):
            return guess
    name = type(learner).__qualname__.partition(".")[0]
    raise ValueError(
        f"{name} was edited, and the explorer cannot tell which call of it made {type(learner).__name__}. "
        "Call it again, and pass its learner to a new Explorer"
    )


def outdated(learner: Learner) -> list[str]:
    """The names of its classes, schedules and stored functions that have been defined again since."""
    attributes = class_attributes(type(learner)) | learner.settings
    held = [learner, *(getattr(value, "__func__", value) for value in attributes.values())]
    classes = [cls for each in held if isinstance(each, Configurable) for cls in type(each).__mro__]
    # A method is named through its class, which is among the classes already.
    functions = [each for each in held if isinstance(each, FunctionType) and "." not in each.__qualname__]
    definitions: list[Any] = [*classes, *functions]
    return list(dict.fromkeys(each.__name__ for each in definitions if not is_current(each)))
