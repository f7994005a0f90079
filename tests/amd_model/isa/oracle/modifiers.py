"""What the manuals' prose says of the modifiers of vector instructions, which the pseudocode leaves out."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from values import integer, ones

SDWA_PARTS = {f"BYTE_{k}": (8 * k, 8) for k in range(4)} | {"WORD_0": (0, 16), "WORD_1": (16, 16), "DWORD": (0, 32)}


@dataclass
class Selection:
    """The bits of a register that an operand reads or writes."""

    first: int = 0
    width: int = 0  # or all of them
    extends_sign: bool = False
    keeps_rest: bool = False

    def extract(self, bits: int) -> int:
        if not self.width:
            return bits
        return integer(bits >> self.first, "i" if self.extends_sign else "u", self.width).integer & ones(32)

    def insert(self, old: int, bits: int) -> int:
        if not self.width:
            return bits
        placed = integer(bits, "i" if self.extends_sign else "u", self.width).integer << self.first
        return (placed | (old & ~(ones(self.width) << self.first) if self.keeps_rest else 0)) & ones(32)


@dataclass
class Dpp:
    text: str
    source: Callable[[int], int | None]  # the lane that a lane reads
    enabled: Callable[[int], bool]
    zero_if_missing: bool


def random_dpp(chance: random.Random, on_gfx942: bool) -> Dpp:
    n = chance.randint(1, 15)
    quad = [chance.randrange(4) for _ in range(4)]

    def in_row(place: Callable[[int], int]) -> Callable[[int], int | None]:
        return lambda lane: lane - lane % 16 + place(lane % 16) if 0 <= place(lane % 16) < 16 else None

    controls = {
        f"quad_perm:{quad}": in_row(lambda at: at - at % 4 + quad[at % 4]),
        f"row_shl:{n}": in_row(lambda at: at + n),
        f"row_shr:{n}": in_row(lambda at: at - n),
        f"row_ror:{n}": in_row(lambda at: (at - n) % 16),
        "row_mirror": in_row(lambda at: 15 - at),
        "row_half_mirror": in_row(lambda at: 7 - at if at < 8 else 23 - at),
        f"row_newbcast:{n}" if on_gfx942 else f"row_share:{n}": in_row(lambda at: n),
    }
    if on_gfx942:
        controls |= {
            "wave_shl:1": lambda lane: lane + 1 if lane < 63 else None,
            "wave_shr:1": lambda lane: lane - 1 if lane > 0 else None,
            "wave_rol:1": lambda lane: (lane + 1) % 64,
            "wave_ror:1": lambda lane: (lane - 1) % 64,
            "row_bcast:15": lambda lane: lane - lane % 16 - 1 if lane >= 16 else None,
            "row_bcast:31": lambda lane: 31 if lane >= 32 else None,
        }
    else:
        controls[f"row_xmask:{n}"] = in_row(lambda at: at ^ n)
    control, source = chance.choice(list(controls.items()))
    rows, banks, zero = chance.choice([15, 15, 10]), chance.choice([15, 15, 7]), chance.random() < 0.5
    text = f"{control} row_mask:{rows} bank_mask:{banks}{' bound_ctrl:1' * zero}"
    return Dpp(text, source, lambda lane: bool(rows >> lane // 16 & banks >> lane % 16 // 4 & 1), zero)
