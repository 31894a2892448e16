"""Every name in every `__all__` explains itself: in its help, its signature and its errors."""

import doctest
import importlib
import inspect
import io
import pkgutil
import re
import traceback
import typing
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from numpydoc.docscrape import NumpyDocString

import heaters_lib
from heaters_lib import agents

LIBRARY = Path(heaters_lib.__file__).parent
FOUND = pkgutil.walk_packages(heaters_lib.__path__, "heaters_lib.")
MODULES = [heaters_lib, *(importlib.import_module(found.name) for found in FOUND)]
PUBLIC = [module for module in MODULES if getattr(module, "__all__", None)]
# These run inside training, mostly compiled, where an error is reported with the learner's own line.
HOOKS = {"start", "act", "learn", "policy", "greedy_values", "joint_policy", "at", "solve", "adopt", "commit"}


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("heaters_lib")


def members(cls):
    """The methods and properties that users meet first on this class, and not on a public base of it."""
    listed = {getattr(module, name) for module in PUBLIC for name in classes_in(module)}
    known = {name for base in cls.__mro__[1:] if base in listed for name in dir(base)}
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        member = getattr(member, "__func__", None) or getattr(member, "fget", None) or member
        member = getattr(member, "func", member)
        if name[0] != "_" and name not in known and inspect.isfunction(member) and is_ours(member):
            yield name


def classes_in(module):
    return [name for name in module.__all__ if inspect.isclass(getattr(module, name))]


def places():
    """Where each public function, class and method is found: its holder, and its name there."""
    for module in PUBLIC:
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}".removeprefix("heaters_lib.")
            if inspect.isfunction(thing) or inspect.isclass(thing):
                yield path, (module, name)
            if inspect.isclass(thing):
                yield from ((f"{path}.{member}", (thing, member)) for member in members(thing))


PLACES = dict(places())


def found(path):
    return getattr(*PLACES[path])


def is_for_users(path):
    """A property, or a step of a built-in learner's algorithm, needs only a summary."""
    holder, _ = PLACES[path]
    return callable(found(path)) and holder not in agents.CATALOGUE.values()


def is_made_by_us(thing):
    """An error, an answer, a game or an argument of a learner's methods, which a user never constructs."""
    kinds = (Exception, tuple, float, agents.Seat, heaters_lib.envs.MarkovGame)
    return inspect.isclass(thing) and (issubclass(thing, kinds) or getattr(thing, "_is_protocol", False))


CALLABLES = [path for path in PLACES if is_for_users(path)]
CALLED = [path for path in CALLABLES if not is_made_by_us(found(path))]


def parameters(thing):
    return [name for name in inspect.signature(thing).parameters if name != "self"]


def help_of(path):
    return NumpyDocString(inspect.getdoc(found(path)) or "")


def run_example(thing):
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), {}, str(thing), None, None)
    report = io.StringIO()
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    outcome = runner.run(example, out=report.write)
    assert outcome.attempted and not outcome.failed, report.getvalue()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEATERS_PROGRESS", "0")
    yield
    plt.close("all")


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_a_package_says_what_is_public_and_nothing_hides_a_module(module):
    package, _, name = module.__name__.rpartition(".")
    assert not package or getattr(importlib.import_module(package), name) is module
    assert hasattr(module, "__all__") or not hasattr(module, "__path__")


@pytest.mark.parametrize("module", PUBLIC, ids=lambda module: module.__name__)
def test_a_modules_help_names_all_that_it_offers_and_nothing_of_others(module):
    assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", module.__doc__)] == []
    things = [getattr(module, name) for name in module.__all__]
    assert all(is_ours(thing) for thing in things if inspect.isfunction(thing) or inspect.isclass(thing))
    assert [name for name in module.__all__ if name[0] == "_"] == []


@pytest.mark.parametrize("path", PLACES)
def test_help_opens_with_a_sentence(path):
    assert " ".join(help_of(path)["Summary"]).endswith(".")


@pytest.mark.parametrize("path", CALLED)
def test_help_describes_each_parameter_and_what_is_returned(path):
    thing, text = found(path), help_of(path)
    described = [name.strip("* \\") for entry in text["Parameters"] for name in entry.name.split(",")]
    assert described == parameters(thing)
    assert [entry.name for entry in text["Parameters"] if not (entry.type and entry.desc)] == []
    if not inspect.isclass(thing):
        returned = typing.get_type_hints(inspect.unwrap(thing))["return"]
        assert returned is not typing.Any
        assert returned is type(None) or (text["Returns"] and all(entry.desc for entry in text["Returns"]))


@pytest.mark.parametrize("path", CALLED)
def test_a_signature_reads_as_plain_python(path):
    assert not re.search(r"Annotated|pydantic|Validator|typing\.| at 0x", str(inspect.signature(found(path))))


class Nonsense:
    __hash__ = None


@pytest.mark.parametrize("path", CALLABLES)
def test_the_example_runs_and_a_wrong_argument_in_its_call_gives_one_message(path, monkeypatch):
    thing, calls = found(path), []
    holder, name = (thing, "__init__") if inspect.isclass(thing) else PLACES[path]
    holder = next((base for base in getattr(holder, "__mro__", ()) if name in vars(base)), holder)
    function = getattr(holder, name)
    if path not in CALLED or name in HOOKS or not parameters(thing):
        return run_example(thing)

    def recorded(*args, **kwargs):
        calls.append((args[1:] if name == "__init__" else args, kwargs))
        return function(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(holder, name, recorded)
        run_example(thing)
    calls += [((), {})] * inspect.isclass(thing)  # the example of a base class makes a subclass
    assert calls, "The example should call what it explains"
    signature = inspect.signature(thing)
    for parameter in signature.parameters.values():
        if parameter.name == "self" or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        wrong = signature.bind(*calls[0][0], **calls[0][1])
        wrong.arguments[parameter.name] = Nonsense()
        with pytest.raises((TypeError, ValueError), match=rf"\b{parameter.name}\b") as caught:
            thing(*wrong.args, **wrong.kwargs)
        frames = traceback.extract_tb(caught.tb)
        assert [frame.name for frame in frames if LIBRARY in Path(frame.filename).parents] == []
        assert "\n" not in str(caught.value)
        assert caught.value.__context__ is None or caught.value.__suppress_context__


@pytest.mark.parametrize("name", agents.CATALOGUE)
def test_a_learners_help_gives_its_rule_and_its_source(name):
    text = help_of(f"agents.{name}")
    assert text["Notes"]
    assert agents.CATALOGUE[name].about.authors in " ".join(text["References"])


def completions(typed):
    shell = InteractiveShell.instance()
    shell.user_ns.update({name: getattr(heaters_lib, name) for name in heaters_lib.__all__})
    with provisionalcompleter():
        return {found.text for found in shell.Completer.completions(typed, len(typed))}


@pytest.mark.parametrize("name", agents.CATALOGUE)
def test_tab_completes_a_learners_settings(name):
    assert {f"{setting}=" for setting in agents.CATALOGUE[name]().settings} <= completions(f"agents.{name}(")
