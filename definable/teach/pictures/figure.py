"""A figure that shows itself in a notebook without pyplot, and leaves matplotlib's settings alone."""

from __future__ import annotations

from io import BytesIO

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure


class ShownFigure(Figure):
    def svg(self) -> bytes:
        """The same bytes on every run, with the letters as outlines."""
        buffer = BytesIO()
        with matplotlib.rc_context({"svg.hashsalt": "definable", "svg.fonttype": "path"}):
            self.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()

    @staticmethod
    def can_write(text: str) -> bool:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        return all(font.get_char_index(ord(character)) for character in text)
