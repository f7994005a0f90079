"""Usage: oracle.py WHEEL PROBE TARGET LANES [OPCODES]

Runs each opcode that has pseudocode on the interpreter, and compares the whole machine with what the pseudocode says.
WHEEL is the folder that tinygrad is unpacked in, PROBE is probe.cpp as a library, and OPCODES is a regular expression.
"""

import ctypes
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from machine import EXEC, MAX_LANES, SCC, USUAL_MODE, Case, Snapshot, Target, load_probe
from manual import Manual, Opcode
from memory_cases import flat_cases, lds_cases, scalar_load_cases
from port import wrong_reports
from scalar_cases import scalar_cases
from sequences import sequences
from values import Value, ones
from vector_cases import dual_case, vector_cases

# What compilers do not make of symlane's code, and the interpreter refuses.
NOT_MODELLED = "|".join(
    [
        # Graphics, matrices and buffer descriptors
        r"IMAGE|BUFFER|INTERP|CUBE|LDS_DIRECT|LDS_PARAM|BVH|_GS_REG|MFMA|SMFMAC|WMMA|WQM|QUADMASK|MULLIT|FMAC?_DX9",
        r"LERP|SAD_(HI_)?U(8|16)|QSAD|NORM_|_U8_F32|CVT_OFF|CVT_PK_[IU]16_F32|CVT_SR_|DOT\d\w*_(B?F\d+|I?[IU]4|IU8)\b",
        r"TRIG_PREOP|V_MA(C|D|DMK|DAK)(_LEGACY)?_F16|BITREPLICATE|SWAP_B16|SWAPREL|MOVRELSD_2|PERMLANE64",
        # Scalar stores and atomics, and rare operations on the LDS
        r"S_ATOMIC|S_STORE|S_SCRATCH|ADDTID|GWS|CONSUME|APPEND|ORDERED|WRAP|CONDXCHG|XCHG(2|_2ADDR)",
        # Debuggers, trap handlers and the stack of branches
        r"CDBG|_FORK|_JOIN|S_RFE|VSKIP|S_SET_GPR_IDX_(IDX|MODE)|S_VERSION",
    ]
)
# Their pseudocode is prose, or is about state that only sequences.py looks at.
UNCHECKED = r"S_(NOP|SLEEP|TRAP|WAITCNT|DELAY_ALU|CODE_END|SETPRIO|[GS]ETREG|SET_GPR_IDX_O)|DS_SWIZZLE"

DUAL_FIRST = "FMAC_F32 FMAAK_F32 FMAMK_F32 MUL_F32 ADD_F32 SUB_F32 SUBREV_F32 MOV_B32 CNDMASK_B32 MAX_F32 MIN_F32"
DUAL_SECOND = DUAL_FIRST + " ADD_NC_U32 LSHLREV_B32 AND_B32"


def cases_of(target: Target, opcode: Opcode) -> Iterator[Case]:
    if opcode.encoding.startswith("SOP"):
        return scalar_cases(target, opcode)
    if opcode.encoding.startswith("VOP"):
        return vector_cases(target, opcode)
    return {"DS": lds_cases, "SMEM": scalar_load_cases}.get(opcode.encoding, flat_cases)(target, opcode)


def dual_cases(target: Target, manual: Manual) -> Iterator[Case]:
    short = {opcode.plain_name: opcode for opcode in manual.opcodes if opcode.encoding in ("VOP1", "VOP2")}
    for first in DUAL_FIRST.split():
        for second in DUAL_SECOND.split():
            yield dual_case(target, short[f"V_{first}"], short[f"V_{second}"])


def present(target: Target, opcodes: list[Opcode]) -> list[Opcode]:
    """A manual covers a family of GPUs, and the assembler knows which opcodes this one has."""
    names = [opcode.name.lower().replace("mad_mix", "fma_mix") for opcode in opcodes]
    absent = re.compile("instruction not supported|invalid instruction|variant of this instruction is not supported")
    answers = target.assemble(names)
    return [each for each, answer in zip(opcodes, answers, strict=True) if not absent.search(str(answer))]


def random_machine(target: Target, noise: bytes) -> Snapshot:
    chance = target.random
    snapshot = Snapshot.from_buffer_copy(noise, chance.randrange(len(noise) - ctypes.sizeof(Snapshot)))
    snapshot.scalars[SCC] &= 1
    snapshot.mode = USUAL_MODE
    # About half of the lanes, and at times none in a whole quarter of the wave.
    idle = 0xFFFF << 16 * chance.randrange(8)
    snapshot.set_scalar(EXEC, target.lanes, chance.getrandbits(target.lanes) & ~idle)
    return snapshot


def same_but_for_nans(text: str, a: list[int], b: list[int], index: int, stride: int) -> bool:
    """The pseudocode does not say which NaN comes out. The other word of a double is `stride` words away."""
    for kind, width in re.findall(r"(?:^| :: )\S*?_(b?f|[biu])(16|32|64)", text, re.MULTILINE):
        if kind[-1] != "f":
            continue
        low = index - index // stride % 2 * stride
        pair = [each[low] | each[low + stride] << 32 if width == "64" else each[index] for each in (a, b)]
        elements = [
            [Value(kind, int(width), bits >> first & ones(int(width))) for bits in pair]
            for first in range(0, 32, int(width))
        ]
        if all(x == y or (math.isnan(x.real) and math.isnan(y.real)) for x, y in elements):
            return True
    return False


def difference(text: str, before: Snapshot, actual: Snapshot, expected: Snapshot) -> str | None:
    if bytes(actual) == bytes(expected):
        return None
    for part, stride in (("vectors", MAX_LANES), ("memory", 1), ("scalars", 0)):
        a, b = (memoryview(getattr(each, part)).cast("B").cast("I").tolist() for each in (actual, expected))
        for index in [] if a == b else [index for index in range(len(a)) if a[index] != b[index]]:
            if stride and same_but_for_nans(text, a, b, index, stride):
                continue
            place = f"word {index} of the {part}"
            held = [f"s{k}={before.scalars[k]:#x}" for k in (8, 9, 16, 17, 18, 19)]
            if part == "vectors":
                row, lane = divmod(index, MAX_LANES)
                place = f"lane {lane} of v{row}"
                held += [f"v{k}={before.vector(k, lane):#x}" for k in (0, 1, 2, 3, 4, 5, *range(10, 16))]
            return f"{place} is {a[index]:#x} and should be {b[index]:#x}, after {' '.join(held)}"
    return None if (actual.pc, actual.mode) == (expected.pc, expected.mode) else "the pc or the mode is wrong"


def check(target: Target, case: Case, code: bytes, noise: bytes) -> str | None:
    for _ in range(case.draws):
        before = random_machine(target, noise)
        case.prepare(before)
        actual, expected = before.copy(), before.copy()
        case.expect(expected)
        if expected.pc == before.pc and not re.match("s_c?branch|s_call", case.text):
            expected.pc += len(code)
        if wrong := target.run(code, actual) or difference(case.text, before, actual, expected):
            return wrong
    return None


def main(wheel: str, probe: str, name: str, lanes: str, wanted: str = "") -> int:
    target = Target(name, int(lanes), load_probe(Path(probe)), random.Random(f"{name} {lanes}"))
    manual = Manual(Path(wheel), "cdna" if target.is_gfx942 else "rdna3")
    opcodes = present(target, [opcode for opcode in manual.opcodes if re.search(wanted, opcode.name)])
    modelled = [opcode for opcode in opcodes if not re.search(NOT_MODELLED, opcode.plain_name)]
    checked = [opcode for opcode in modelled if not re.match(UNCHECKED, opcode.name)]
    groups = {f"{opcode.encoding} {opcode.name}": list(cases_of(target, opcode)) for opcode in checked}
    together = [*sequences(target), *(dual_cases(target, manual) if target.lanes == 32 else [])]
    groups |= {case.text: [case] for case in together if re.search(wanted, case.text.upper())}

    cases = [(group, case) for group, each in groups.items() for case in each]
    encodings = iter(target.assemble([line for _, case in cases for line in case.text.splitlines()]))
    noise = target.random.randbytes(1 << 18)
    ran: Counter[str] = Counter()
    failures = list(wrong_reports(target))
    for group, case in cases:
        answers = [next(encodings) for _ in case.text.splitlines()]
        code = [answer for answer in answers if isinstance(answer, bytes)]
        # Not every opcode takes every operand and modifier that the cases try.
        if code == answers:
            ran[group] += 1
            if wrong := check(target, case, b"".join(code), noise):
                failures.append(f"{case.text}: {wrong}")
    failures += [f"{groups[group][0].text}: the assembler takes no form of it" for group in groups if not ran[group]]

    names = [{opcode.plain_name for opcode in each} for each in (opcodes, modelled, checked)]
    print(*failures, sep="\n")
    print(
        f"{name}, wave {lanes}: {len(names[2])} opcodes checked in {ran.total()} forms, {len(failures)} wrong;",
        f"{len(names[1] - names[2])} unchecked, {len(names[0] - names[1])} not modelled",
    )
    return 1 if failures or not ran else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
