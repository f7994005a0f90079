"""Cases of several instructions, for what only makes sense together."""

from collections.abc import Iterator

from machine import M0, USUAL_MODE, VCC, Case, Snapshot, Target, registers
from operands import draw
from values import BINARY, FRACTION_BITS, Value, ones, real

NUMERATOR, DENOMINATOR, QUOTIENT = 0, 2, 4


def division(target: Target, width: int) -> Case:
    """The steps that LLVM makes of `/` must give IEEE's quotient."""
    n, d, q, scaled_n, scaled_d, reciprocal, error = (registers("v", row, width) for row in range(0, 14, 2))
    vcc = "vcc" if target.lanes == 64 else "vcc_lo"
    refine = [f"fma {error}, -{scaled_d}, {reciprocal}, 1.0", f"fma {reciprocal}, {error}, {reciprocal}, {reciprocal}"]
    remainder = f"fma {error}, -{scaled_d}, {q}, {scaled_n}"
    steps = [
        f"div_scale {scaled_d}, {vcc}, {d}, {d}, {n}",
        f"div_scale {scaled_n}, {vcc}, {n}, {d}, {n}",
        f"rcp {reciprocal}, {scaled_d}",
        *refine * (width // 32),
        f"mul {q}, {scaled_n}, {reciprocal}",
        *([remainder, f"fma {q}, {error}, {reciprocal}, {q}"] if width == 32 else []),
        remainder,
        f"div_fmas {q}, {error}, {reciprocal}, {q}",
        f"div_fixup {q}, {q}, {d}, {n}",
    ]
    clear = [f"v_mov_b32 v{row}, 0" for row in range(6, 14)] + [f"s_mov_b{target.lanes} {vcc}, 0"]

    def prepare(snapshot: Snapshot) -> None:
        chance = target.random
        for lane in range(target.lanes):
            for row in (NUMERATOR, DENOMINATOR):
                bits = draw(chance, f"F{width}", width)
                if chance.random() < 0.3:
                    # Near an end of the range, where the scaling matters.
                    near_zero = chance.getrandbits(FRACTION_BITS[width] + chance.randrange(7))
                    bits = chance.choice([near_zero, ones(width - 1) - near_zero])
                snapshot.set_vector(row, lane, width, bits)

    def expect(snapshot: Snapshot) -> None:
        for lane in snapshot.active(target.lanes):
            a, b = (Value("f", width, snapshot.vector(row, lane, width)) for row in (NUMERATOR, DENOMINATOR))
            snapshot.set_vector(QUOTIENT, lane, width, BINARY["/"](a, b).bits)
            snapshot.set_vector(6, lane, 8 * 32, 0)
        snapshot.set_scalar(VCC, target.lanes, 0)

    return Case(
        "\n".join([*(f"v_{step.replace(' ', f'_f{width} ', 1)}" for step in steps), *clear]), prepare, expect, 400
    )


def indexing(target: Target) -> Case:
    """While it is on, gfx942 adds an index to the numbers of the registers that were named."""
    text = """s_set_gpr_idx_on 3, gpr_idx(SRC0)
        v_mov_b32 v0, v10
        s_set_gpr_idx_on 2, gpr_idx(DST)
        v_mov_b32 v20, v1
        s_set_gpr_idx_off
        v_mov_b32 v2, v3
        s_mov_b32 m0, 0"""

    def expect(snapshot: Snapshot) -> None:
        for lane in snapshot.active(target.lanes):
            for to, source in ((0, 13), (22, 1), (2, 3)):
                snapshot.set_vector(to, lane, 32, snapshot.vector(source, lane))
        snapshot.scalars[M0] = 0

    return Case(text, lambda snapshot: None, expect)


def denormal_mode(target: Target, keeps_sources: bool, keeps_results: bool) -> Case:
    """Twice the greatest denormal is normal, and half the least normal number is not."""
    least = real(2.0**-126, 32).bits
    text = f"""s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), {keeps_sources + 2 * keeps_results}
        v_mov_b32 v0, {least - 1}
        v_mov_b32 v1, {least}
        v_mul_f32 v0, 2.0, v0
        v_mul_f32 v1, 0.5, v1
        s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 4)
        s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), {USUAL_MODE}"""

    def expect(snapshot: Snapshot) -> None:
        for lane in snapshot.active(target.lanes):
            snapshot.set_vector(0, lane, 32, 2 * (least - 1) * keeps_sources)
            snapshot.set_vector(1, lane, 32, least // 2 * keeps_results)
        snapshot.scalars[0] = 12 + keeps_sources + 2 * keeps_results

    return Case(text, lambda snapshot: None, expect)


def sequences(target: Target) -> Iterator[Case]:
    for width in (32, 64):
        yield division(target, width)
    for mode in range(4):
        yield denormal_mode(target, bool(mode & 1), bool(mode & 2))
    if target.is_gfx942:
        yield indexing(target)
