"""The values of AMD's pseudocode: integers and floating-point numbers of any width."""

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_PACKED = {16: struct.Struct("<e"), 32: struct.Struct("<f"), 64: struct.Struct("<d")}


def ones(width: int) -> int:
    return (1 << width) - 1


class Value(NamedTuple):
    kind: str  # "u", "i", "f", or "bf" for bfloat16
    width: int
    bits: int

    @property
    def is_float(self) -> bool:
        return self.kind[-1] == "f"

    @property
    def integer(self) -> int:
        return self.bits - (self.bits >> (self.width - 1) << self.width) if self.kind == "i" else self.bits

    @property
    def real(self) -> float:
        if self.kind == "bf":
            return Value("f", 32, self.bits << 16).real
        if self.kind != "f":
            return float(self.integer)
        return float(_PACKED[self.width].unpack(self.bits.to_bytes(self.width // 8, "little"))[0])

    @property
    def sign(self) -> int:
        return self.bits >> (self.width - 1)

    @property
    def quiet_bit(self) -> int:
        return 1 << (FRACTION_BITS[self.width] - 1)


def integer(number: int, kind: str = "i", width: int = 32) -> Value:
    return Value(kind, width, number & ((1 << width) - 1))


def raw(bits: int, width: int = 32) -> Value:
    return integer(bits, "u", width)


def truth(holds: object) -> Value:
    return Value("u", 1, 1 if holds else 0)


def real(number: float, width: int = 64) -> Value:
    try:
        packed = _PACKED[width].pack(float(number))
    except OverflowError:
        packed = _PACKED[width].pack(math.copysign(math.inf, number))
    return Value("f", width, int.from_bytes(packed, "little"))


def rounded(exact: Fraction, precision: int, least_exponent: int) -> Fraction:
    """To `precision` bits after the leading one, with ties to even and denormals below 2 ** least_exponent."""
    size = abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, least_exponent) - precision)
    return round(exact / step) * step


def nearest(exact: Fraction, width: int) -> Value:
    bias = ones(width - FRACTION_BITS[width] - 2)
    size = abs(rounded(exact, FRACTION_BITS[width], 1 - bias))
    number = math.inf if size >= 2 ** (bias + 1) else float(size)
    return real(-number if exact < 0 else number, width)


def to_float(value: Value, width: int) -> Value:
    if value.kind == "f" and value.width == width:
        return value
    number = value.real
    result = real(number, width)
    # The pseudocode widens a NaN before it asks whether it is a signalling one.
    if value.kind == "f" and math.isnan(number) and not value.bits & value.quiet_bit:
        return Value("f", width, real(math.inf, width).bits | 1)
    return result


def to_bfloat(value: Value) -> Value:
    number = value.real
    if math.isfinite(number) and number != 0:
        number = math.copysign(rounded(Fraction(number), 7, -126), number)
    return Value("bf", 16, real(number, 32).bits >> 16)


def view(value: Value, kind: str, width: int) -> Value:
    """A suffix such as `.f32`. It converts one float to another, and otherwise keeps the bits."""
    if value.is_float and kind == "f":
        return to_float(value, width)
    if value.is_float and kind == "bf":
        return to_bfloat(value)
    return integer(value.integer, kind, width)


def divide(a: float, b: float) -> float:
    if b == 0:
        return math.nan if a == 0 or math.isnan(a) else math.copysign(math.inf, a) * math.copysign(1, b)
    return a / b


Binary = Callable[[Value, Value], Value]


def _arithmetic(on_integers: Callable[[int, int], int], on_reals: Callable[[Any, Any], float] | None = None) -> Binary:
    def apply(a: Value, b: Value) -> Value:
        if on_reals and (a.is_float or b.is_float):
            # A double has so many more bits than a narrower float that rounding twice does no harm.
            return real(on_reals(a.real, b.real), 64 if a.kind == "bf" else max(a.width, b.width))
        return integer(on_integers(a.integer, b.integer), a.kind if a.kind == b.kind else "u", max(a.width, b.width))

    return apply


def _comparison(holds: Callable[[float, float], bool]) -> Binary:
    return lambda a, b: truth(holds(a.real, b.real) if a.is_float or b.is_float else holds(a.integer, b.integer))


BINARY: dict[str, Binary] = {
    "+": _arithmetic(operator.add, operator.add),
    "-": _arithmetic(operator.sub, operator.sub),
    "*": _arithmetic(operator.mul, operator.mul),
    "/": _arithmetic(operator.floordiv, divide),
    "%": _arithmetic(operator.mod),
    "&": _arithmetic(operator.and_),
    "|": _arithmetic(operator.or_),
    "^": _arithmetic(operator.xor),
    "<<": lambda a, b: integer(a.bits << b.bits, a.kind, a.width),
    ">>": lambda a, b: integer(a.integer >> b.bits, a.kind, a.width),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "<>": _comparison(lambda a, b: a < b or a > b),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "&&": lambda a, b: truth(a.bits and b.bits),
    "||": lambda a, b: truth(a.bits or b.bits),
}

UNARY: dict[str, Callable[[Value], Value]] = {
    "+": lambda a: a,
    "-": lambda a: integer(a.bits ^ 1 << (a.width - 1) if a.is_float else -a.bits, a.kind, a.width),
    "~": lambda a: integer(~a.bits, a.kind, a.width),
    "!": lambda a: truth(not a.bits),
}
