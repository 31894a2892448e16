"""Take the TeX out of Markdown before it is parsed, as Jupyter does. templates/markdown.lua puts it back."""

import html
import json
import re
from typing import Any

TOKEN = re.compile(
    r"""(?P<code>^[ >]*(?P<fence>`{3,}(?!.*`)|~{3,})(?s:.*?)(?:^[ >]*(?P=fence)|\Z)
        | (?P<ticks>`+)(?!`)(?:.|\n(?!\s*\n))*?(?<!`)(?P=ticks)(?!`)
        | <!--(?s:.*?)--> | \]\([^()\s]*\) | <?https?://[^\s$]+ )
    | \$\$(?P<display>(?s:.+?))\$\$
    | (?P<environment>\\begin\{(?P<name>[A-Za-z]+\*?)\}(?s:.*?)\\end\{(?P=name)\})
    | \$(?P<dollars>(?:\\text\{[^{}]*\}|\\.|[^$`\\\n]|\n(?!\s*\n))++)\$
    | (?P<slashes>\\\\?)(?:\((?P<round>(?s:.+?))(?P=slashes)\) | \[(?P<square>(?s:.+?))(?P=slashes)\])
    | (?P<bare>\\(?:eq)?ref\{[^{}]*\}
        | ^\\(?:(?:re)?newcommand|DeclareMathOperator|def)\b.*\})
    | (?P<citation>\\cite[tp]?(?:\[[^\[\]]*\]){,2}\{[^{}]+\}
        | \[(?:[^\[\]@`]*[\s;])?-?@[^\s\[\]`][^\[\]`]*\](?![(\[]))
    | (?P<stray>(?<![\w:.\\])\\[A-Za-z]{2,} | \$\$(?=.*[\\^_=]))
    | \\.""",
    re.VERBOSE | re.MULTILINE,
)
MARK = re.compile("\ue000([0-9a-f]+)\ue001")  # templates/numbering.lua leaves one for each formula too
SIGNS = re.compile(r"[\\^_={}]")


def protect(markdown: str) -> str:
    """The text with each formula and citation as a word that no Markdown rule can touch."""
    pieces, done, position = [], 0, 0
    while token := TOKEN.search(markdown, position):
        position = token.end()
        if token["dollars"] and not _is_maths(token):
            position = token.start() + 1  # its closing dollar may open a formula
        elif meaning := _meaning(token):
            word = json.dumps(meaning | {"source": token[0]}).encode().hex()
            pieces += [markdown[done : token.start()], f"\ue000{word}\ue001"]
            done = position
    return "".join(pieces) + markdown[done:]


def as_typed(protected: str) -> str:
    return MARK.sub(lambda word: json.loads(bytes.fromhex(word[1]))["source"], protected)


def protect_html(page: str) -> str:
    """The same for HTML, where a formula lies between two tags, and a stray backslash is data."""

    def formula(token: re.Match[str]) -> str:
        wanted = token["display"] or (token["dollars"] and _is_maths(token))
        return protect(html.unescape(token[0])) if wanted else token[0]

    return re.sub(r"(?<=>)[^<]+", lambda text: TOKEN.sub(formula, text[0]), page)


def _is_maths(token: re.Match[str]) -> bool:
    """Whether two dollars enclose a formula, and are not two prices or shell variables."""
    body, before, after = token["dollars"], token.string[: token.start()], token.string[token.end() :][:1]
    if not body.strip():
        return False
    if re.match(r"[\w\\({\[]", after) and not body[0].isspace() and body[-1].isspace():  # $5 or $x$
        return False
    if after.isdigit() and body[0].isdigit():  # $5-$10
        return False
    if SIGNS.search(body):
        return True
    if before[-1:].isdigit() or (" | " in body and before.rpartition("\n")[2].startswith("|")):
        return False
    has_words = len(body.split()) > 1 and re.search(r"(?<!\S)[^\W\d]{2,}[,.;:]?(?!\S)", body)
    if body == body.strip():
        return not (has_words and body[0].isdigit() and body[-1].isdigit())  # $5 or 6$
    return not after.isdigit() and not (has_words and not re.search("[+<>]", body))


def _meaning(token: re.Match[str]) -> dict[str, Any] | None:
    if typed := token["citation"]:
        return {"cite": True} if typed.startswith("\\") else {"brackets": f"[{protect(typed[1:-1])}]"}
    if token["stray"]:
        return {"stray": True}
    if token["slashes"] == "\\" and not SIGNS.search(token["round"] or token["square"]):
        return None  # escaped brackets, as in \[1\]
    display = token["display"] or token["environment"] or token["square"]
    if not (tex := display or token["dollars"] or token["round"] or token["bare"]):
        return None
    if token.string[: token.start()].rpartition("\n")[2].startswith(">"):  # a quotation's margin
        tex = re.sub(r"\n[ >]*>", "\n", tex)
    tex = re.sub(r"(\\.)|%.*", r"\1", tex)  # a comment may hold a \label that must not count
    whole_lines = re.match(r"\s*\\begin\{(align|equation|gather|multline|eqnarray)\*?\}", tex)
    return {"tex": re.sub(r"\s+", " ", tex).lstrip(), "display": bool(display or whole_lines)}
