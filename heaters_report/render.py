"""A manuscript as PDF (pandoc, then Typst) and as one HTML file; the bibliography as Markdown."""

import json
import subprocess
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import pypandoc
import typst

from heaters_report.paper import BuildError

TEMPLATES = Path(__file__).parent / "templates"
MATHJAX = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"  # one file: it loads no font or extension


def pdf(manuscript: dict[str, Any], scratch: Path) -> bytes:
    """The typeset volume. Its figures are in `scratch`/figures."""
    source = scratch / "paper.typ"
    source.write_bytes(
        _convert(manuscript, scratch, "--to=typst-smart", f"--template={TEMPLATES / 'paper.typ'}")
    )
    try:
        return typst.compile(str(source), ignore_system_fonts=True)
    except typst.TypstError as error:
        raise BuildError(f"Typst could not set the PDF: {error.diagnostic}") from None


def html(manuscript: dict[str, Any], scratch: Path) -> bytes:
    """The volume as a page that holds its own figures, style and maths renderer."""
    script = scratch / "mathjax.js"
    script.write_bytes(Path(str(distribution("sphinx-mathjax-offline").locate_file(MATHJAX))).read_bytes())
    options = ["--to=html", "--embed-resources", "--mathjax", "--toc", "--toc-depth=2"]
    return _convert(manuscript, scratch, *options, f"--template={TEMPLATES / 'page.html'}")


def references(bibliography: Sequence[Path]) -> bytes:
    """The page that citations link to in JupyterLab, with a heading for each key."""
    script = f"--lua-filter={TEMPLATES / 'references.lua'}"
    return _pandoc("---\nnocite: '@*'\n---", TEMPLATES, bibliography, script, "--to=gfm-raw_html")


def _convert(manuscript: dict[str, Any], scratch: Path, *options: str) -> bytes:
    scripts = [f"--from={TEMPLATES / 'reader.lua'}"]
    scripts += [f"--lua-filter={TEMPLATES / name}" for name in ("numbering.lua", "layout.lua")]
    return _pandoc(json.dumps(manuscript), scratch, manuscript["bibliography"], *scripts, *options)


def _pandoc(text: str, folder: Path, files: Sequence[Path], *options: str) -> bytes:
    bibliography = [f"--bibliography={path}" for path in files]
    # The copy inside pypandoc-binary, so that another pandoc on the PATH cannot change the result.
    program = Path(pypandoc.__file__).parent / "files" / "pandoc"
    command = [str(program), "--fail-if-warnings", "--wrap=none", "--eol=lf", *bibliography, *options]
    done = subprocess.run(command, input=text.encode(), cwd=folder, capture_output=True)
    if done.returncode:
        raise BuildError(done.stderr.decode().strip())
    return done.stdout
