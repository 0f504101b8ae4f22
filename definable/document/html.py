"""Blocks as HTML: a fragment for notebooks, or a page that needs no script and no network."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from definable.document import blocks as kinds
from definable.document.blocks import Block
from definable.document.mathml import to_mathml
from definable.document.prose import marked_up
from definable.document.typeset import typeset

_TEMPLATES = {"sub": "<sub>%s</sub>", "sup": "<sup>%s</sup>", "code": "<code>%s</code>"}
_SIGN_CLASSES = {"+": "plus", "-": "minus", "*": "star"}
_WIDEST_GRID = 48  # columns; a wider matrix reads better as text
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_RULES = (
    "{overflow-wrap:anywhere}",
    "sub,.definable sup{line-height:0}",
    "pre{white-space:pre-wrap;font-size:.85em}",
    "table{border-collapse:collapse;margin:.8em 0;font-size:.92em;overflow-wrap:normal}",
    "th,.definable td{text-align:left;vertical-align:top;padding:.25em .9em .25em 0}",
    "td:last-child{overflow-wrap:anywhere;min-width:6em}",
    "th{border-bottom:1px solid #8888;white-space:nowrap}",
    ".scroll{overflow-x:auto}",
    ".formula{margin:.6em 0;padding:.5em .8em;background:#8881;border-radius:4px;overflow-x:auto}",
    ".formula div{padding:.15em 0 .15em 1.5em;text-indent:-1.5em}",
    "math{font-size:1.1em;text-indent:0}",
    "mi.long{font-style:italic;font-family:serif}",
    ".step{margin:.9em 0;padding-left:.8em;border-left:3px solid #0072b2}",
    ".step p{margin:.2em 0}",
    ".step p+p{font-size:.92em;opacity:.85}",
    ".assertion{margin:.9em 0;padding:.1em .8em;background:#0072b214;border-radius:4px}",
    ".assertion p{margin:.4em 0}",
    "figure{margin:1.4em 0;text-align:center}",
    "img{max-width:100%;height:auto}",
    "figcaption{font-size:.9em;opacity:.85}",
    ".signs{white-space:nowrap;line-height:1.4;overflow-x:auto}",
    ".signs span{display:inline-block;width:1.4em;text-align:center;color:#000;border:1px solid #fff}",
    ".plus{background:#8fc4e6}",
    ".minus{background:#f6c9a0}",
    ".star{background:#eee}",
)
_STYLE = "\n".join(f".definable {rule}" for rule in _RULES)
_PAGE_STYLE = """
body{margin:0 auto;padding:1em 1em 3em;max-width:44em;font:1.05rem/1.5 Georgia,"Times New Roman",serif;
color:#1a1a1a;background:#fff}
h1,h2,h3{font-family:system-ui,sans-serif;line-height:1.25}
h1{font-size:1.5em}h2{font-size:1.2em;margin-top:1.8em;border-bottom:1px solid #ddd}h3{font-size:1em}
@media(max-width:30em){body{font-size:1rem}}"""


def to_fragment(blocks: Iterable[Block]) -> str:
    return f'<div class="definable"><style>{_STYLE}</style>\n{_body(blocks, top_heading=3)}</div>'


def to_page(title: str, blocks: Iterable[Block], style: str = "") -> str:
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{_PAGE_STYLE}
{_STYLE}{style}</style>
</head>
<body><main class="definable">
{_body(blocks, top_heading=1)}
</main></body>
</html>
"""


def _body(blocks: Iterable[Block], top_heading: int) -> str:
    return "\n".join(_block(block, top_heading) for block in blocks)


def _prose(text: str) -> str:
    return escape(text) if isinstance(text, kinds.Verbatim) else marked_up(text, escape, _TEMPLATES)


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{_prose(text)}</{tag}>" for text in texts)


def _block(block: Block, top_heading: int) -> str:
    match block:
        case kinds.Heading(text, level):
            tag = f"h{top_heading + level - 1}"
            return f"<{tag}>{escape(text)}</{tag}>"
        case kinds.Assertion():
            heading = f"<p><b>{_prose(block.heading)}</b></p>"
            return f'<div class="assertion">{heading}{_body(block.body, top_heading)}</div>'
        case kinds.Proof():
            return _body([*kinds.led_by(f"{block.heading}.", block.body), kinds.Paragraph("∎")], top_heading)
        case kinds.Bibliography():
            return _block(kinds.Bullets(block.items), top_heading)
        case kinds.Equation(text):
            return f'<p class="formula">{_prose(text)}</p>'
        case kinds.Paragraph(text):
            return _each("p", [text])
        case kinds.Bullets(items):
            return f"<ul>{_each('li', items)}</ul>"
        case kinds.Math(text, tag) if lines := typeset(text):
            return f'<div class="formula">{f"<b>{escape(tag)}</b>" * bool(tag)}{to_mathml(lines)}</div>'
        case kinds.Math(text, tag) if tag:
            return _block(kinds.Code(f"{tag} {text}"), top_heading)
        case kinds.SignGrid(text) if len(text.partition("\n")[0]) <= _WIDEST_GRID:
            return f'<div class="signs">{"".join(map(_sign, text))}</div>'
        case kinds.Code(text):
            return f"<pre>{escape(text)}</pre>"
        case kinds.Table(header, rows):
            head = f"<thead><tr>{_each('th', header)}</tr></thead>" * any(header)
            body = "".join(f"<tr>{_each('td', row)}</tr>" for row in rows)
            return f'<div class="scroll"><table>{head}<tbody>{body}</tbody></table></div>'
        case kinds.Step(label, claim, notes):
            details = "".join(f"<p><i>{escape(kind)}:</i> {_prose(text)}</p>" for kind, text in notes)
            return f'<div class="step"><p><b>{escape(label)}.</b> {_prose(claim)}</p>{details}</div>'
        case kinds.Picture(svg, caption):
            image = f'<img alt="{escape(caption)}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'
            return f"<figure>{image}{_each('figcaption', [caption])}</figure>"


def _sign(character: str) -> str:
    if character == "\n":
        return "<br>"
    return f'<span class="{_SIGN_CLASSES[character]}">{character.replace("-", "−")}</span>'
