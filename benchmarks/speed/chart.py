"""A bar chart as SVG, readable on a light or a dark page."""

from html import escape

_WIDTH, _LABEL_WIDTH, _VALUE_WIDTH, _ROW_HEIGHT = 720, 250, 80, 26
_STYLE = """
text { font: 14px system-ui, sans-serif; fill: #1f2328 } .title { font-weight: 600 }
.page { fill: #fff } .peer { fill: #afb8c1 } .ours { fill: #0969da }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .peer { fill: #57606a } .ours { fill: #4493f8 }
}"""


def render_bar_chart(groups: dict[str, dict[str, float]]) -> str:
    """Render `groups` of bars as SVG, each group on its own scale. Values are milliseconds."""
    parts, y = [], 4
    for title, bars in groups.items():
        y += _ROW_HEIGHT
        parts.append(f'<text class="title" x="12" y="{y}">{escape(title)}</text>')
        for label, value in bars.items():
            y += _ROW_HEIGHT
            length = value / max(bars.values()) * (_WIDTH - _LABEL_WIDTH - _VALUE_WIDTH)
            kind = "ours" if label.startswith("byline") else "peer"
            parts += [
                f'<text x="{_LABEL_WIDTH - 10}" y="{y}" text-anchor="end">{escape(label)}</text>',
                f'<rect class="{kind}" x="{_LABEL_WIDTH}" y="{y - 14}" width="{length:.0f}" height="18" rx="2"/>',
                f'<text x="{_LABEL_WIDTH + length + 8:.0f}" y="{y}">{value:,.{1 if value < 100 else 0}f} ms</text>',
            ]
        y += _ROW_HEIGHT // 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 4}" viewBox="0 0 {_WIDTH} {y + 4}">\n'
        f'<style>{_STYLE}</style>\n<rect class="page" width="100%" height="100%"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
