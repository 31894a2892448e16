"""Parameters as people give them: in a file, on the command line, or in a notebook's own cell."""

import ast
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode

from heaters_lib.notebook.parameters import Parameters
from heaters_report.project import BuildError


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


def read_file(path: Path) -> dict[str, Any]:
    """The `name: value` lines of a YAML or JSON file, not yet validated."""
    form = "Write one `name: value` a line, with a space after the colon and no tabs."
    content = path.read_bytes()
    try:
        values = yaml.load(content, _TextLoader)
    except yaml.reader.ReaderError as error:
        raise BuildError(f"{path} is not plain UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        quoted = b"".join(content.splitlines()[line - 1 : line]).decode(errors="replace")[:60]
        raise BuildError(f"{path}, line {line} ({quoted!r}): {error.problem}. {form}") from None
    if not values:
        raise BuildError(f"{path} is empty, or holds only comments. {form}")
    if not isinstance(values, dict):
        raise BuildError(f"{path} holds no parameters, but {str(values)[:60]!r}. {form}")
    return values


def read_overrides(assignments: Iterable[str]) -> dict[str, str]:
    """The `name=value` arguments of the command line, not yet validated."""
    values: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise BuildError(f"--set takes name=value, such as alpha=0.1 (got {assignment!r})")
        if name in values:
            raise BuildError(f"--set gives {name} twice")
        values[name] = value
    return values


def declared(notebook: NotebookNode) -> dict[str, Any]:
    """The project's parameters that a notebook's `parameters` cell sets, with their values."""
    code = "\n".join(cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    values = {}
    for node in ast.parse(code).body:
        match node:
            case ast.Assign(targets=[ast.Name(name)], value=value) if name in Parameters.model_fields:
                try:
                    values[name] = ast.literal_eval(value)
                except ValueError:
                    written = ast.unparse(value)
                    raise ValueError(f"Parameter {name} should be a plain value (got {written})") from None
    return values


def changed(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those values that differ from the defaults and can change a result."""
    defaults = {name: field.default for name, field in Parameters.model_fields.items()}
    return {name: value for name, value in values.items() if name != "workers" and value != defaults[name]}
