"""The explorer's messages, which may quote anything that a user wrote."""

import html


def text_html(text: str, *, alert: bool = False, code: bool = False) -> str:
    """Jupyter reads none of it as HTML or as maths."""
    style = "white-space: pre-wrap; line-height: 1.4" + "; color: var(--jp-error-color1)" * alert
    tag, role = "pre" if code else "div", ' role="alert"' * alert
    return f'<{tag} class="mathjax_ignore" style="{style}"{role}>{html.escape(text)}</{tag}>' if text else ""
