"""Settings from a file or the command line. Values stay text until their kind is known."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import yaml

from heaters_report.paper import BuildError

FORM = (
    "Write one `name: value` a line, with a space after the colon and no tabs. Quote text that holds : or #."
)


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, since YAML's own guesses misread 1e-3, 010 and 1:30."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        first: dict[str, int] = {}
        for key, _ in node.value:
            if (name := str(key.value)) in first:
                problem = f"{name} is given twice, first on line {first[name]}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            first[name] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


def read_file(path: Path, prose: Collection[str] = ()) -> dict[str, Any]:
    """The names and values of a YAML or JSON file. No word of the settings named in `prose` may get lost."""
    content = path.read_bytes()
    try:
        if path.suffix.lower() == ".json":
            values = json.loads(content, parse_int=str, parse_float=str, object_pairs_hook=_once_each)
        else:
            values = yaml.load(content, _TextLoader)
            if isinstance(values, dict):
                for key, node in yaml.compose(content, _TextLoader).value:
                    if key.value in prose:
                        _refuse_lost_words(key.value, node)
    except (yaml.reader.ReaderError, UnicodeDecodeError) as error:
        raise BuildError(f"{path} is not plain UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        quoted = b"".join(content.splitlines()[line - 1 : line]).decode(errors="replace")[:60]
        raise BuildError(f"{path}, line {line} ({quoted!r}): {error.problem}. {FORM}") from None
    except ValueError as error:
        raise BuildError(f"{path} cannot be read as JSON: {error}") from None
    if not values:
        raise BuildError(f"{path} is empty, or holds only comments. {FORM}")
    if not isinstance(values, dict):
        raise BuildError(f"{path} holds no settings, but {str(values)[:60]!r}. {FORM}")
    return values


def read_overrides(assignments: Iterable[str]) -> dict[str, str]:
    """The `name=value` arguments of the command line."""
    pairs = []
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise BuildError(f"--set takes name=value, such as alpha=0.1 (got {assignment!r})")
        pairs.append((name, value))
    return _once_each(pairs)


def _refuse_lost_words(name: str, node: yaml.Node) -> None:
    """Outside quotes, YAML drops all that follows " #", and a first word that starts with & or !."""
    if not isinstance(node, yaml.ScalarNode):
        for item in node.value:
            _refuse_lost_words(name, item[1] if isinstance(node, yaml.MappingNode) else item)
    elif not node.style:
        text, start, end = node.start_mark.buffer or "", node.start_mark.pointer, node.end_mark.pointer
        if sign := re.match("([&!])", text[start:end]) or re.match(r"[ \t]+(#)", text[end:]):
            problem = f"{name} would lose words at the {sign[1]}: put the text in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.end_mark)


def _once_each(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f"{name} is given twice")
        values[name] = value
    return values
