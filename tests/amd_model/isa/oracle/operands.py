"""Random and edge values, and the ways in which an instruction can name them."""

import math
import random
import re
from dataclasses import dataclass
from functools import cache

from machine import Snapshot, Target, registers
from manual import Field
from values import FRACTION_BITS, ones, real

_REALS = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"]


@cache
def _edges(is_float: bool, width: int) -> list[int]:
    if not is_float:
        powers = [1 << bit for bit in (0, 1, 4, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 63) if bit < width]
        return [sign * (power + step) & ones(width) for power in powers for step in (-1, 0, 1) for sign in (1, -1)]
    one, infinity, least_normal = real(1, width).bits, real(math.inf, width).bits, 1 << FRACTION_BITS[width]
    numbers = [0.5, 1.5, 2.5, 240, 248, 57344, 61440, 65504, 65520, 2**15, 2**31, 2**32, 2.0**-24, 2.0**-25, 2.0**-11]
    sizes = [0, 0, 0, 1, least_normal - 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity, infinity]
    sizes += [infinity + 1, infinity + least_normal // 2, real(0.5, width).bits - 1, real(least_normal + 1, width).bits]
    sizes += [real(number, width).bits for number in numbers]
    return [size | sign << (width - 1) for size in sizes for sign in (0, 1)]


def draw(chance: random.Random, format: str, width: int) -> int:
    if match := re.fullmatch(r"PK2_(\w+)", format):
        return draw(chance, match[1], width // 2) | draw(chance, match[1], width // 2) << width // 2
    is_float, way = format in ("F16", "F32", "F64"), chance.random()
    if way < 0.1:
        return chance.choice([0, 1 << (width - 1), ones(width - 1), ones(width)])
    if way < 0.4:
        return chance.choice(_edges(is_float, width))
    if way < 0.7:
        return chance.getrandbits(width)
    if is_float:
        return real(chance.randint(-4096, 4096) / 2 ** chance.randrange(20), width).bits
    # Small bytes, for counts and selectors, and runs of zeros at either end.
    if way < 0.85:
        return chance.getrandbits(width) & int.from_bytes(chance.choice([b"\x0f", b"\x3f"]) * 16, "little")
    return (chance.getrandbits(width) >> chance.randrange(width) << chance.randrange(width)) & ones(width)


def draw_related(chance: random.Random, fields: list[Field]) -> list[int]:
    """A value for each field. Some are equal, or differ only in their last bit or their sign."""
    values: list[int] = []
    for field in fields:
        if values and chance.random() < 0.2:
            values.append(
                (chance.choice(values) ^ chance.choice([0, 0, 1, 1 << (field.width - 1)])) & ones(field.width)
            )
        else:
            values.append(draw(chance, field.format, field.width))
    return values


@dataclass
class Source:
    text: str
    width: int  # of the registers or the constant, which is 32 for a narrower value
    row: int | None = None
    scalar: int | None = None
    constant: int = 0

    def read(self, snapshot: Snapshot, lane: int = 0) -> int:
        if self.row is not None:
            return snapshot.vector(self.row, lane, self.width)
        return self.constant if self.scalar is None else snapshot.scalar(self.scalar, self.width)

    def write(self, snapshot: Snapshot, lane: int, bits: int) -> None:
        if self.row is not None:
            snapshot.set_vector(self.row, lane, self.width, bits)
        elif self.scalar is not None:
            snapshot.set_scalar(self.scalar, self.width, bits)


def in_vector(row: int, width: int) -> Source:
    return Source(registers("v", row, width), max(width, 32), row=row)


def in_scalar(first: int, width: int) -> Source:
    return Source(registers("s", first, width), max(width, 32), scalar=first)


def constant(target: Target, field: Field, literal: bool) -> Source:
    """An inline constant, or a literal of 32 bits that is none."""
    chance, width = target.random, max(field.width, 32)
    if literal:
        bits = chance.getrandbits(min(field.width, 32)) | 0x180
        if field.format == "F64":
            return Source(hex(bits), width, constant=bits << 32)
        extended = field.format == "I64" and bits >> 31
        return Source(hex(bits), width, constant=bits | ones(32) << 32 if extended else bits)
    element = field.format.removeprefix("PK2_")
    if chance.random() < 0.5 and (element in ("F16", "F32") or (field.width >= 32 and element == field.format)):
        text = chance.choice(_REALS)
        return Source(text, width, constant=real(float(text), {"F16": 16, "F32": 32}.get(element, width)).bits)
    number = chance.randint(-16, 64)
    return Source(str(number), width, constant=number & ones(width))
