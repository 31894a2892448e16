"""Entries as people type them keep their words, and a key stands for one work."""

import pytest

from heaters_report import render
from heaters_report.paper import BuildError, FrontMatter

WORK = {"author": "Doe, Jane and Roe, Al", "title": "Introduction", "year": "2001", "pages": "3--9"}


def entry(kind="article", **fields):
    lines = [f"  {name} = {{{value}}},\n" for name, value in (WORK | fields).items() if value]
    return f"@{kind}{{doe,\n{''.join(lines)}}}\n"


@pytest.fixture
def listed(tmp_path):
    def page(*texts):
        files = [tmp_path / f"{number}.bib" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text, encoding="utf-8")
        return render.references(files).decode().replace("\\", "")

    return page


@pytest.mark.parametrize("field", ["title", "journal"])
@pytest.mark.parametrize(
    "words",
    [
        "Heating 50% of a Cellar",
        "The % Sign",
        "A $5 Room",
        "From $5 to $10 a Room",
        "Rooms at $5-$10",
        "Paid in $ or in $ Again",
        "R&D in C# with snake_case & More",
        "Voilà 5 % Šťávy",
    ],
)
def test_a_field_keeps_its_signs(listed, field, words):
    assert words in listed(entry(**{field: words}))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (r"50\% and \$5 \& More", "50% and $5 & More"),
        (r"On $x_1^2$ and $\alpha$", "$`x_1^2`$ and $`alpha`$"),
        (r"CO$_2$ at $5 for $n$ Rooms", "$`_2`$ at $5 for $`n`$ Rooms"),
        (r"A $2\times$2 Game of $ y $", "$`2times`$2 Game of $`y`$"),
        (r"The \(x_1\) Room", "$`x_1`$"),
        ("On $O(n log n)$", "$`O(n log n)`$"),
        ("Up 50%\n  Again", "Up 50% Again"),
        ("%\n  Warm Rooms", "2001. *Warm Rooms"),
    ],
)
def test_tex_is_still_tex(listed, typed, shown):
    assert shown in listed(entry(title=typed))


def test_an_address_may_be_a_string(listed):
    page = listed('@string{u = "https://example.org/a_b"} @misc{doe, title = {A}, url = u}')
    assert "org/a_b" in page and "url{" not in page


def test_comments_strings_and_quoted_fields(listed):
    page = listed(
        """% @book{gone, title = {Gone, by "me@home
        @Comment{jabref: 5% {of} it}
        @string{big = "Top 1% Letters"}
        @article{doe, % so {far
          % note = {Hidden},
          title = "M{\\"u}ller's 50% Share", journal = big # " Too", url = {https://example.org/a%20b_c}}
        % The end"""
    )
    assert "Müller’s 50% Share" in page and "Top 1% Letters Too" in page and "org/a%20b_c" in page
    assert "Gone" not in page and "Hidden" not in page


@pytest.mark.parametrize("field", ["howpublished", "title"])
@pytest.mark.parametrize("form", [r"\url{{{}}}", "{}"])
def test_an_address_keeps_its_case(listed, field, form):
    address = "https://example.org/aB_c%20d#e~f"
    page = listed(entry("misc", **{field: form.format(address)}))
    assert address in page and "Https" not in page and "Example" not in page


def test_the_paper_shows_them_too(rendered, tmp_path):
    text = entry("misc", title="50% of $5 for R&D", howpublished=r"\url{https://example.org/a}")
    (tmp_path / "my.bib").write_text(text)
    for shown in rendered("[@doe]", front=FrontMatter("T", bibliography=(tmp_path / "my.bib",))):
        assert "50% of $5 for" in shown and "https://example.org/a" in shown and "Https" not in shown


@pytest.mark.parametrize(
    "other",
    [
        {"author": "Poe, Al"},
        {"author": "Doe, Jane and Poe, Al"},
        {"year": "2015"},
        {"pages": "40--50"},
        {"title": "Conclusion"},
        {"doi": "10.1/b"},
        {"booktitle": "Cellars"},
    ],
)
def test_one_key_for_two_works_is_refused(listed, other):
    first = {"doi": "10.1/a", "booktitle": "Rooms"}
    with pytest.raises(BuildError, match=r"1\.bib gives the key doe to a second work"):
        listed(entry("incollection", **first), entry("incollection", **first | other))


@pytest.mark.parametrize(
    "other",
    [
        {},
        {"author": "J. Doe and others", "title": "{INTRODUCTION}.", "pages": "3-9"},
        {"year": "", "date": "2001-03-02", "pages": "", "doi": "10.1/a", "journal": "Lett."},
    ],
)
def test_one_work_in_two_files_is_listed_once(listed, other):
    assert listed(entry(journal="Letters"), entry(**other)) == listed(entry(journal="Letters"))
