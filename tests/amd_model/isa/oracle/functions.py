"""The functions and constants that AMD's pseudocode uses without defining them."""

import math
from collections.abc import Callable
from fractions import Fraction

from values import FRACTION_BITS, Value, integer, nearest, ones, raw, real, rounded, to_float, truth

CONSTANTS = {
    "INF": real(math.inf),
    "NAN": real(math.nan),
    "PI": real(math.pi),
    "OVERFLOW_F32": real(math.inf, 32),
    "OVERFLOW_F64": real(math.inf),
    "UNDERFLOW_F32": real(0, 32),
    "UNDERFLOW_F64": real(0),
    "WAVE_MODE.IEEE": truth(True),
    "ROUND_MODE": raw(0),
    "ROUND_NEAREST_EVEN": raw(0),
    "ROUND_TOWARD_ZERO": raw(3),
}


def exponent(x: Value) -> Value:
    return integer((x.bits & ones(x.width - 1)) >> FRACTION_BITS[x.width])


def scaled_fma(a: Value, b: Value, c: Value, scale: int = 0) -> Value:
    """(a * b + c) * 2 ** scale, rounded once."""
    x, y, z = a.real, b.real, c.real
    if not (math.isfinite(x) and math.isfinite(y)):
        return real(x * y + z, a.width)
    if not math.isfinite(z):
        return c
    exact = Fraction(x) * Fraction(y) + Fraction(z)
    return nearest(exact * Fraction(2) ** scale, a.width) if exact else real(x * y + z, a.width)


def ldexp(x: Value, power: Value) -> Value:
    return scaled_fma(x, real(1, x.width), real(-0.0, x.width), max(-4000, min(power.integer, 4000)))


def whole(rounding: Callable[[Fraction], int]) -> Callable[[Value], Value]:
    return lambda x: real(math.copysign(rounding(Fraction(x.real)), x.real), x.width) if math.isfinite(x.real) else x


def in_double(function: Callable[..., float]) -> Callable[..., Value]:
    def apply(*arguments: Value) -> Value:
        try:
            return real(function(*(argument.real for argument in arguments)))
        except ValueError:
            return real(math.nan)
        except OverflowError:
            return real(math.inf)

    return apply


def saturated(number: float, kind: str, width: int) -> Value:
    least, most = (-(1 << (width - 1)), ones(width - 1)) if kind == "i" else (0, ones(width))
    return integer(0 if math.isnan(number) else int(max(least, min(number, most))), kind, width)


def conversion(kind: str, width: int) -> Callable[[Value], Value]:
    return lambda x: real(x.real, width) if kind == "f" else saturated(x.real, kind, width)


def half_towards_zero(x: Value) -> Value:
    if not math.isfinite(x.real) or x.real == 0:
        return real(x.real, 16)
    step = 2.0 ** max(math.frexp(x.real)[1] - 11, -24)
    return real(math.copysign(min(abs(x.real) // step * step, 65504), x.real), 16)


def float8(precision: int) -> tuple[Callable[[Value], Value], Callable[[Value], Value]]:
    """From and to gfx942's formats, in which 0x80 is the NaN, and which have neither infinity nor -0."""
    bias = 1 << (6 - precision)
    sizes = [Fraction(code, 1 << precision) * Fraction(2) ** (1 - bias) for code in range(1 << precision)]
    sizes += [
        (1 + Fraction(code & ones(precision), 1 << precision)) * Fraction(2) ** ((code >> precision) - bias)
        for code in range(1 << precision, 128)
    ]
    codes = {-size: 128 + code for code, size in enumerate(sizes)} | {size: code for code, size in enumerate(sizes)}

    def decode(x: Value) -> Value:
        return real(math.nan if x.bits == 128 else float(sizes[x.bits % 128]) * (-1 if x.sign else 1), 32)

    def encode(x: Value) -> Value:
        finite = math.isfinite(x.real)
        return raw(codes.get(rounded(Fraction(x.real), precision, 1 - bias), 128) if finite else 128, 8)

    return decode, encode


def is_nan(x: Value, quiet: bool) -> Value:
    return truth(math.isnan(x.real) and bool(x.bits & x.quiet_bit) == quiet)


def flush(x: Value) -> Value:
    return x if exponent(x).bits else Value("f", x.width, x.sign << (x.width - 1))


floor = whole(math.floor)
_TYPES = [("f", 16), ("f", 32), ("f", 64), *((kind, width) for kind in "iu" for width in (8, 16, 32))]

FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{f"{a}{b}_to_{kind}{width}": conversion(kind, width) for a, b in _TYPES for kind, width in _TYPES},
    **dict(zip(("fp8_to_f32", "f32_to_fp8"), float8(3), strict=True)),
    **dict(zip(("bf8_to_f32", "f32_to_bf8"), float8(2), strict=True)),
    "signext": lambda x: integer(x.integer, "i", 64),
    "signext_from_bit": lambda x, n: integer(integer(x.integer, "i", n.bits).integer if n.bits else 0, "i", x.width),
    "sign": lambda x: truth(x.sign),
    "exponent": exponent,
    "mantissa": lambda x: real(math.frexp(x.real)[0], x.width),
    "abs": lambda x: Value("f", x.width, x.bits & ones(x.width - 1)),
    "isNAN": lambda x: truth(math.isnan(x.real)),
    "isQuietNAN": lambda x: is_nan(x, True),
    "isSignalNAN": lambda x: is_nan(x, False),
    "cvtToQuietNAN": lambda x: Value("f", x.width, x.bits | x.quiet_bit),
    "isEven": lambda x: truth(math.isfinite(x.real) and x.real % 2 == 0),
    "trunc": whole(math.trunc),
    "floor": floor,
    "fract": lambda x: real(x.real - floor(x).real),
    "fma": scaled_fma,
    "ldexp": ldexp,
    "sqrt": in_double(math.sqrt),
    "pow": in_double(math.pow),
    "log2": in_double(lambda x: math.log2(x) if x else -math.inf),
    "sin": in_double(math.sin),
    "cos": in_double(math.cos),
    "CalcDsAddr": lambda address, low, high: raw(address.bits + low.bits + (high.bits << 8)),
    # The cases work these addresses out.
    **{f"Calc{space}Addr": lambda address, *_: address for space in ("Global", "Flat", "Scratch", "ScalarGlobal")},
    # The rest are for the corrections and for modifiers.
    "halfTowardsZero": half_towards_zero,
    "roundHalfUp": whole(lambda x: math.floor(x + Fraction(1, 2))),
    "isZero": lambda x, zero: truth(x.real == 0 and x.sign == zero.sign),
    "isTiny": lambda x: truth(exponent(x).bits == 0),
    "flush": lambda x: flush(to_float(x, 32)),
    "belowOne": lambda x: x._replace(bits=x.bits - (x.real == 1)),
    "frexpExponent": lambda x: integer(math.frexp(x.real)[1]),
    "withinOneTurn": in_double(lambda x: math.remainder(x, 1)),
    "scaledFma": lambda a, b, c, scale: scaled_fma(a, b, c, scale.integer),
}
