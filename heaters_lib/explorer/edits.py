"""Follow a learner whose cell has been run again. That makes a new class; old objects keep the old one."""

import functools
import sys
from types import FunctionType
from typing import Any

from heaters_lib.compiler.inspection import class_attributes
from heaters_lib.learner import Learner
from heaters_lib.support.settings import Configurable


def latest(definition: Any) -> Any:
    """What the name of a class or function stands for now; the same one, if the name is out of reach."""
    module = sys.modules.get(definition.__module__)
    path = definition.__qualname__.split(".")
    found: Any = functools.reduce(lambda outer, name: getattr(outer, name, None), path, module)
    return found if isinstance(found, type(definition)) else definition


def renewed(learner: Learner) -> Learner:
    """An object of the latest class. Settings that were at their defaults take the new defaults."""
    old, new = type(learner), latest(type(learner))
    if new is old:
        return learner
    if not issubclass(new, Learner):
        raise TypeError(f"{new.__name__} is no longer a learner: subclass agents.Learner")
    chosen = {
        name: value
        for name, value in learner.settings.items()
        if name in new.settings and repr(value) != repr(old.settings[name])
    }
    return new(**chosen)


def outdated(learner: Learner) -> list[str]:
    """The names of its classes, schedules and stored functions that have been defined again since."""
    held = [
        getattr(value, "__func__", value)
        for name, value in class_attributes(type(learner)).items()
        if name not in learner.settings
    ]
    held += learner.settings.values()
    classes = [
        cls for each in (learner, *held) if isinstance(each, Configurable) for cls in type(each).__mro__
    ]
    # A method is named through its class, which is among the classes already.
    functions = [each for each in held if isinstance(each, FunctionType) and "." not in each.__qualname__]
    definitions: list[Any] = [*classes, *functions]
    return list(dict.fromkeys(each.__name__ for each in definitions if latest(each) is not each))
