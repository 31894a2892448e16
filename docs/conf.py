"""Sphinx's settings for the site: the pages of this folder, and a reference made from the docstrings."""

import importlib
import inspect
import pkgutil
import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from pygments.lexers import TextLexer
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

import heaters_lib

project = html_title = "heaters_lib"
root_doc = "README"
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.viewcode",
]
html_theme = "furo"
html_show_copyright = html_copy_source = False
nitpicky = True  # a name that leads nowhere is a dead link
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
autosummary_generate = numpydoc_show_class_members = False

_DOCS = Path(__file__).parent
_FOUND = [found.name for found in pkgutil.walk_packages(heaters_lib.__path__, "heaters_lib.")]
_MODULES = [
    each for each in map(importlib.import_module, ["heaters_lib", *_FOUND]) if vars(each).get("__all__")
]
_NAMES = {
    f"{module.__name__}.{name}": thing
    for module in _MODULES
    for name in module.__all__
    if inspect.isfunction(thing := getattr(module, name)) or inspect.isclass(thing)
}


def _page(name: str) -> str:
    """Some file systems cannot tell `interval` from `Interval`."""
    return name + "-class" * inspect.isclass(_NAMES[name])


def _write_reference(_: Sphinx) -> None:
    """A page for each public module, and one for each of its functions and classes."""
    folder = _DOCS / "reference"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()

    def write(page: str, name: str, *lines: str) -> None:
        title = name.removeprefix("heaters_lib.")
        text = "\n".join([title, "=" * len(title), "", *lines, ""])
        (folder / f"{page}.rst").write_text(text, encoding="utf-8")

    for module in [each.__name__ for each in _MODULES]:
        names = [name for name in _NAMES if name.rpartition(".")[0] == module]
        summary = [
            ".. autosummary::",
            "   :nosignatures:",
            "",
            *(f"   {name.rpartition('.')[2]}" for name in names),
        ]
        contents = [".. toctree::", "   :hidden:", "", *(f"   {_page(name)}" for name in names)]
        write(module, module, f".. automodule:: {module}", "", *summary, "", *contents)
        for name in names:
            directive = [f".. autofunction:: {name}"]
            if inspect.isclass(thing := _NAMES[name]):
                directive = [f".. autoclass:: {name}", *_members(thing)]
            write(_page(name), name, *directive)


def _members(cls: type) -> list[str]:
    """A built-in learner's methods are its algorithm, and an answer's fields are under Attributes."""
    if cls in heaters_lib.agents.CATALOGUE.values() or issubclass(cls, tuple | Exception):
        return []
    listed = [base.__name__ for base in cls.__mro__[1:] if base in _NAMES.values() or not _is_ours(base)]
    return ["   :members:", f"   :inherited-members: {', '.join(listed)}"]


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("heaters_lib")


def _add_contents(_: Sphinx, name: str, source: list[str]) -> None:
    """The side bar follows the first page's headings and links, which then stay plain Markdown."""
    if name != root_doc:
        return
    parts = {
        part.partition("\n")[0]: re.findall(r"\]\((?!\.\.)([^)#]+)\.md\)", part)
        for part in source[0].split("\n## ")[1:]
    }
    parts["Reference"] = [f"reference/{module.__name__}" for module in _MODULES]
    links = ", ".join(f"{{py:mod}}`{module.__name__}`" for module in _MODULES)
    source[0] += f"\nThis site has a page for every function and class of {links}.\n"
    for caption, pages in parts.items():
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```\n"])


def _full_name(written: str, page: str) -> str | None:
    """The public name meant by `exact.evaluate` or `QLearning`, or by `evaluate` on its module's page."""
    written = written.removesuffix("()")
    known = [name for name in _NAMES if name in (written, f"heaters_lib.{written}", f"{page}.{written}")]
    known += [name for name in _NAMES if written[:1].isupper() and name.endswith(f".{written}")]
    return next(iter(known), None)


def _link_names(app: Sphinx, tree: nodes.document) -> None:
    """Code that is a public name becomes a link to its page. A formula is not coloured as Python."""
    for block in tree.findall(nodes.literal_block):
        block.setdefault("language", "text")
    for code in list(tree.findall(nodes.literal)):
        name = _full_name(code.astext(), app.env.docname.removeprefix("reference/"))
        if name and not isinstance(code.parent, pending_xref | nodes.reference | nodes.title):
            link = pending_xref("", code.deepcopy(), refdomain="py", reftype="obj", reftarget=name)
            code.replace_self(link)


def _resolve(app: Sphinx, env: Any, link: pending_xref, text: nodes.Element) -> nodes.Element | None:
    """Under See Also, a name may leave out its package."""
    for prefix in [module.__name__ for module in _MODULES] * (link["refdomain"] == "py"):
        target = f"{prefix}.{link['reftarget']}"
        if found := env.domains["py"].resolve_xref(
            env, link["refdoc"], app.builder, "obj", target, link, text
        ):
            return found
    return None


def _write_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.add_lexer("output", TextLexer)
    app.connect("builder-inited", _write_reference)
    app.connect("source-read", _add_contents)
    app.connect("doctree-read", _link_names)
    app.connect("missing-reference", _resolve)
    app.connect("build-finished", _write_index)
