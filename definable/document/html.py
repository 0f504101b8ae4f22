"""Blocks as an HTML fragment."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from definable.document.blocks import Block, Bullets, Code, Heading, Paragraph, Table


def to_html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return _each(f"h{level + 1}", [text])
        case Paragraph(text):
            return _each("p", [text])
        case Bullets(items):
            return f"<ul>{_each('li', items)}</ul>"
        case Code(text):
            return _each("pre", [text])
        case Table(header, rows):
            body = "".join(f"<tr>{_each('td', row)}</tr>" for row in rows)
            return f"<table><thead><tr>{_each('th', header)}</tr></thead><tbody>{body}</tbody></table>"
