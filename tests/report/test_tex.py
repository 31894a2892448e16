import json
import re

import pytest

from heaters_report.tex import protect


@pytest.mark.parametrize(
    ("markdown", "formulas"),
    [
        (r"$a$, $ b $, $c $ and $ d^2$; $\pm$5", ["a", "b", "c", "d^2", r"\pm"]),
        (r"\\(a\\) and \(b_1\), but \[1\]", ["a", "b_1"]),
        ("$5 and $10, $5-$10", []),
        ("5$ or 6$", []),
        ("$ 5 and $ 10", []),
        ("$10, or 5$", []),
        (r"It costs $5, so $x$ is \$3 and $ y $ more", ["x", "y"]),
        ("$HOME and $PATH", []),
        ("`$a` and `b$`\n\n```sh\necho $a$\n```", []),
        ("| cost ($) | gain ($) | $P(a|b)$ |", ["P(a|b)"]),
        ("$a\n\nb$", []),
        ("> $$a % why\n> + b$$", ["a + b"]),
        (r"C:\Users\me", []),
    ],
)
def test_formulas_are_told_from_prices_and_code(markdown, formulas):
    found = [json.loads(bytes.fromhex(word)) for word in re.findall("\ue000(.*?)\ue001", protect(markdown))]
    assert [each["tex"].strip() for each in found] == formulas
