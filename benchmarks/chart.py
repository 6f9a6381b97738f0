"""Bars for groups of rates, as SVG."""

from html import escape
from pathlib import Path

_ROW, _LABELS, _BARS = 24, 170, 420


def draw(groups: dict[str, dict[str, float]], path: Path) -> None:
    parts, y = [], 0
    for title, rates in groups.items():
        y += _ROW + 8
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{escape(title)}</text>')
        for name, rate in rates.items():
            y += _ROW
            width = _BARS * rate / max(rates.values())
            colour = "#e8590c" if name == "alphastage" else "#868e96"
            parts += [
                f'<text x="10" y="{y}">{escape(name)}</text>',
                f'<rect x="{_LABELS}" y="{y - 14}" width="{width:.0f}" height="18" fill="{colour}"/>',
                f'<text x="{_LABELS + width + 6:.0f}" y="{y}">{rate:.1f}</text>',
            ]
    size = f'width="{_LABELS + _BARS + 60}" height="{y + _ROW}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    path.write_text(
        "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]), encoding="utf-8"
    )
