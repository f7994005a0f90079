#!/usr/bin/env python3
"""Usage: plot_sweep.py ROWS >collectives.svg

Draws each host collective's time in a graph against its size, for symlane and stock NCCL, on logarithmic axes.
"""

import sys
from collections.abc import Iterator
from html import escape
from math import log
from pathlib import Path

from compare import Key, read
from plot import size_text

WIDTH, HEIGHT, MARGIN, LEGEND = 380, 190, 48, 24
SIZES, TIMES = (1 << 10, 64 << 20), (1, 2000)
RANKS = (2, 8)
COLOURS = {"ours": "#3b75af", "stock": "#c8553d"}
DASHES = {"window": "none", "plain": "5 3"}


def along(figure: float, limits: tuple[int, int], length: int) -> float:
    return length * log(figure / limits[0]) / log(limits[1] / limits[0])


def x_of(size: int) -> float:
    return MARGIN + along(size, SIZES, WIDTH - 2 * MARGIN)


def y_of(time: float) -> float:
    return HEIGHT - 24 - along(time, TIMES, HEIGHT - MARGIN)


def style(who: str, memory: str) -> str:
    return f'fill="none" stroke="{COLOURS[who]}" stroke-width="1.5" stroke-dasharray="{DASHES[memory]}"'


def panel(value: dict[Key, float], call: str, ranks: int) -> Iterator[str]:
    yield f'<text x="{MARGIN}" y="16" font-weight="bold">{escape(call)}, {ranks} ranks</text>'
    for time in (1, 10, 100, 1000):
        yield f'<path d="M{MARGIN} {y_of(time):.0f}H{WIDTH - MARGIN}" stroke="#ddd"/>'
        yield f'<text x="{MARGIN - 4}" y="{y_of(time) + 4:.0f}" text-anchor="end">{time} µs</text>'
    sizes = sorted({key[3] for key in value if key[0] == "ours-sweep" and key[2] == ranks})
    for size in sizes:
        yield f'<text x="{x_of(size):.0f}" y="{HEIGHT - 8}" text-anchor="middle">{size_text(size)}</text>'
    for who in COLOURS:
        for memory in DASHES:
            keys = [(f"{who}-sweep", f"{call}_{memory}_graph", ranks, size) for size in sizes]
            points = " ".join(f"{x_of(key[3]):.0f},{y_of(value[key]):.0f}" for key in keys if key in value)
            yield f'<polyline points="{points}" {style(who, memory)}/>'


def main(rows: Path) -> None:
    value, _ = read(rows)
    calls = dict.fromkeys(key[1].split("_")[0] for key in value if key[0] == "stock-sweep")
    width, height = WIDTH * len(RANKS), LEGEND + HEIGHT * len(calls)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"')
    print('font-size="11"><rect width="100%" height="100%" fill="white"/>')
    for place, (who, memory) in enumerate((who, memory) for who in COLOURS for memory in DASHES):
        x, name = MARGIN + place * 170, "symlane" if who == "ours" else "stock NCCL"
        print(f'<path d="M{x} 12h24" {style(who, memory)}/><text x="{x + 30}" y="16">{name}, {memory}</text>')
    for row, call in enumerate(calls):
        for column, ranks in enumerate(RANKS):
            print(f'<g transform="translate({column * WIDTH} {LEGEND + row * HEIGHT})">')
            print(*panel(value, call, ranks), "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
