"""A manuscript as PDF (pandoc, then Typst) and as one HTML file; the bibliography as Markdown."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pypandoc

from heaters_report.downloads import data_downloads
from heaters_report.maths import drawn, in_page
from heaters_report.paper import BuildError
from heaters_report.typeset import typeset

TEMPLATES = Path(__file__).parent / "templates"


def paper(manuscript: dict[str, Any], scratch: Path) -> tuple[bytes, bytes]:
    """The typeset PDF, and the page, which holds all that it needs. The figures are in `scratch`/figures."""
    for name in ("page.css", "page.js"):
        shutil.copyfile(TEMPLATES / name, scratch / name)
    downloads = manuscript["downloads"] | data_downloads(scratch / "figures")
    complete = manuscript | {"bibliography": _read(manuscript["bibliography"]), "downloads": downloads}

    def laid_out(layout: str, template: str, *options: str) -> str:
        scripts = ["reader.lua", "numbering.lua", layout]
        return _pandoc(complete, scratch, scripts, f"--template={TEMPLATES / template}", *options).decode()

    with ThreadPoolExecutor(1) as beside:
        options = ["--to=html", "--embed-resources", "--toc", "--toc-depth=2"]
        page = beside.submit(laid_out, "page.lua", "page.html", *options)
        source = laid_out("pdf.lua", "paper.typ", "--to=typst-smart")
    maths = drawn(source + page.result())
    return typeset(source, maths, scratch), in_page(page.result(), maths).encode()


def references(bibliography: Sequence[Path]) -> bytes:
    """The page that citations link to in JupyterLab, with a heading for each key."""
    with tempfile.TemporaryDirectory() as scratch:
        return _pandoc(_read(bibliography), Path(scratch), ["references.lua"], "--to=gfm-raw_html")


def _read(bibliography: Sequence[Path | str]) -> list[dict[str, str]]:
    files = []
    for path in map(Path, bibliography):
        try:
            files.append({"name": path.name, "text": path.read_text(encoding="utf-8-sig")})
        except UnicodeDecodeError:
            raise BuildError(f"The bibliography {path} is not in UTF-8: export or save it so") from None
        except OSError as error:
            raise BuildError(f"The bibliography {path} cannot be read: {error.strerror}") from None
    return files


def _pandoc(content: Any, folder: Path, scripts: Sequence[str], *options: str) -> bytes:
    """Run pandoc in `folder`. The first of the Lua `scripts` reads the content, and the others filter it."""
    # The copy inside pypandoc-binary, so that another pandoc on the PATH cannot change the result.
    program = Path(pypandoc.__file__).parent / "files" / "pandoc"
    # On Windows, Lua opens no path with an accent, so the scripts are copied to where a plain one leads.
    with tempfile.TemporaryDirectory(dir=folder) as copies:
        for script in TEMPLATES.glob("*.lua"):
            shutil.copyfile(script, Path(copies, script.name))
        reader, *filters = (f"{Path(copies).name}/{name}" for name in scripts)
        command = [str(program), f"--from={reader}", *(f"--lua-filter={name}" for name in filters), *options]
        command += ["--fail-if-warnings", "--wrap=none", "--eol=lf"]
        done = subprocess.run(command, input=json.dumps(content).encode(), cwd=folder, capture_output=True)
    if done.returncode:
        raise BuildError(done.stderr.decode().strip())
    if "page.lua" in scripts:  # it holds all that the PDF holds, so its warnings serve for both
        print(done.stderr.decode(), end="", file=sys.stderr)
    return done.stdout
