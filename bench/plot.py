#!/usr/bin/env python3
"""Usage: plot.py ROWS >ratios.svg

Draws how many times faster symlane is than stock NCCL, for each kernel and host call that bench/run measured on both.
"""

import sys
from pathlib import Path

from compare import ratio_to, read

LABELS, PER_UNIT, LINE, LONGEST = 310, 70, 18, 8.0
SET_UP = ("comm_init", "window_register", "dev_comm_create")


def size_text(size: int) -> str:
    if size >= 1 << 20:
        return f"{size / (1 << 20):.4g} MiB"
    return f"{size >> 10} KiB" if size >= 1 << 10 else f"{size} B" if size else ""


def main(rows: Path) -> None:
    value, unit = read(rows)
    ours = [key for key in value if key[0] == "ours" and key[1] not in SET_UP and key[2] in (2, 8)]
    ours = sorted((key for key in ours if ("stock", *key[1:]) in value), key=lambda key: key[2])
    width, height, even = LABELS + PER_UNIT * (LONGEST + 1), LINE * (len(ours) + 3), LABELS + PER_UNIT
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"')
    print('font-size="12"><rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="{even}" y="{LINE}" text-anchor="middle">stock NCCL = 1; longer is faster</text>')
    for line, key in enumerate(ours, start=2):
        ratio = ratio_to(value["stock", key[1], key[2], key[3]], value[key], unit[key])
        length, y = PER_UNIT * min(ratio, LONGEST), line * LINE
        label = f"{key[1]} {size_text(key[3])}".rstrip()
        print(f'<text x="{LABELS - 6}" y="{y}" text-anchor="end">{label}, {key[2]} ranks</text>')
        print(f'<rect x="{LABELS}" y="{y - 11}" width="{length:.0f}" height="13" fill="#3b75af"/>')
        print(f'<text x="{LABELS + length + 4:.0f}" y="{y}">{ratio:.2f}</text>')
    print(f'<path d="M{even} {LINE + 4}V{height - LINE}" stroke="black" stroke-dasharray="3"/></svg>')


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
