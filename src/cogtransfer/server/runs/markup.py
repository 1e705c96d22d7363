"""Participants' texts, from Markdown to HTML. Any HTML in them is shown as text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token

from cogtransfer.server.screens.screen import Fields, Screen

# The page puts a number or a word in each placeholder, so Markdown must not take its signs for
# punctuation, beside which ** is not always bold. They are swapped for private letters meanwhile.
_PLACEHOLDER = re.compile(r"\{[#¤\w][^{}]*\}")
_SIGNS, _LETTERS = "{}#|", "\U000f0000\U000f0001\U000f0002\U000f0003"
_ROW_OF_KEYS = re.compile(r"\[\[\w+\]\](?: \[\[\w+\]\])*")


def _render_text(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """[[KeyA]] is a key. A row of them runs as on the keyboard, whichever way the text does."""

    def keys(row: re.Match[str]) -> str:
        caps = row[0].replace("[[", '<kbd data-code="').replace("]]", '"></kbd>')
        return f'<span dir="ltr">{caps}</span>'

    return _ROW_OF_KEYS.sub(keys, escapeHtml(tokens[index].content))


def _render_link(renderer: Any, tokens: Sequence[Token], index: int, *more: Any) -> str:
    """A link opens in a new tab, so that the study stays open."""
    tokens[index].attrs.update(target="_blank", rel="noreferrer")
    return str(renderer.renderToken(tokens, index, *more))


def _render_heading(renderer: Any, tokens: Sequence[Token], index: int, *more: Any) -> str:
    """A heading goes one level down, since the screen's title is its h1."""
    tokens[index].tag = f"h{min(int(tokens[index].tag[1]) + 1, 6)}"
    return str(renderer.renderToken(tokens, index, *more))


# The page loads no picture from elsewhere, and a text that is indented in its TOML file is no code.
_MARKDOWN = MarkdownIt("gfm-like", {"html": False}).disable(["image", "code"])
_MARKDOWN.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
_MARKDOWN.add_render_rule("text", _render_text)
_MARKDOWN.add_render_rule("link_open", _render_link)
_MARKDOWN.add_render_rule("heading_open", _render_heading)
_MARKDOWN.add_render_rule("heading_close", _render_heading)


@lru_cache(maxsize=1024)
def html(text: str, inline: bool = False) -> str:
    text = _PLACEHOLDER.sub(lambda found: found[0].translate(str.maketrans(_SIGNS, _LETTERS)), text)
    rendered: str = (_MARKDOWN.renderInline if inline else _MARKDOWN.render)(text)
    return rendered.translate(str.maketrans(_LETTERS, _SIGNS))


def with_html(screen: Screen) -> Fields:
    """What a screen shows, with its consent text, pages or questions also as HTML."""
    shown = screen.shown
    if screen.kind == "consent":
        return shown | {"html": html(shown["text"])}
    if screen.kind == "pages":
        return shown | {"html": [html(page) for page in shown["pages"]]}
    if screen.kind in ("form", "quiz"):
        return shown | {"html": [html(asked["text"], inline=True) for asked in shown["questions"]]}
    return shown
