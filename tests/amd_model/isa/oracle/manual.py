"""AMD's manuals as the tinygrad wheel carries them: each opcode's operands and pseudocode. None of its code is run."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pseudocode import Statement, translate

_FIELD = re.compile(r'"(\w+)": \(Fmt.FMT_(?:NUM_)?(\w+), (\d+), \S+OPR_(\w+)')

# Where the pseudocode is loose, or leaves to the prose what the instruction does: opcodes, a pattern, its replacement.
CORRECTIONS = [
    # A zero with a sign is meant to equal only itself.
    (r"V_M(IN|AX)_F", r"\(((?:64'F\()?S\d\.f\d+\)?) == ([-+]0\.0)\)", r"isZero(\1, \2)"),
    # These are exact, and would round or overflow on the way if they were computed as written.
    (r"V_RNDNE_", r"floor\((S0\.f\d+) \+ \S+\)", r"roundHalfUp(\1)"),
    (r"V_LDEXP_", r"= (S0\.f\d+) \* .*(S1\.i\d+).*", r"= ldexp(\1, \2)"),
    (r"V_(SIN|COS)_", r"(S0\.f\d+) \* \d+'F", r"withinOneTurn(\1) * 64'F"),
    (r"S_(C?BRANCH|CALL)", r"16'4", "4"),
    # A fraction stays below 1.
    (r"V_FRACT_", r"= (.*)", r"= belowOne(\1)"),
    # As C's frexp, also for zero and denormals.
    (r"V_FREXP_EXP_", r"exponent\((\S+)\) - \d+ \+ 1", r"frexpExponent(\1)"),
    # Denormals are flushed.
    (r"V_(RCP|RCP_IFLAG|RSQ|SQRT|EXP|LOG)_F32", r"= (.*)S0\.f32([^;\n]*)", r"= flush(\1flush(S0.f32)\2)"),
    (r"V_CVT_PK_?RTZ_", r"f32_to_f16", "halfTowardsZero"),
    # The widths are missing or wrong.
    (r".*_PK_ADD_", r"MEM\[ADDR\] = ", "MEM[ADDR].b32 = "),
    (r"V_PK_MOV_B32", r"(S\d)\.u32\[", r"\1["),
    # In a wave of 64, RDNA permutes each half by itself.
    (r"DS_B?PERMUTE", r"/ 4 % 32", "/ 4 % 32 + i / 32 * 32"),
    # On gfx942 these opcodes are fused, and LLVM calls them v_fma_mix.
    (r"V_MAD_MIX", r"in\[0\] \* in\[1\] \+ in\[2\]", "fma(in[0], in[1], in[2])"),
    # As written, the steps of a division do not give the quotient. sequences.py checks that with these changes they do.
    (r"V_DIV_SCALE_", r"VCC = 0x0LL", "D0 = S0; VCC[laneId] = 0"),
    (r"V_DIV_SCALE_", r"VCC = 0x1LL", "VCC[laneId] = 1"),
    (r"V_DIV_SCALE_F32", r"1\.0 / 64'F\(S1\.f32\)", "1.0F / S1.f32"),
    (r"V_DIV_SCALE_", r"((?:[\w.]+ / )?S1\.f\d+) == DENORM\.f\d+", r"isTiny(\1)"),
    (r"V_DIV_SCALE_", r"(?s)(&& \(isTiny.*?ldexp\(S0\.f\d+, )", r"\1-"),
    (r"V_DIV_FMAS_F32", r"2\.0F \*\* 32 \* fma\((.*)\)", r"scaledFma(\1, exponent(S2.f32) > 127 ? 64 : -64)"),
    (r"V_DIV_FMAS_F64", r"2\.0 \*\* 64 \* fma\((.*)\)", r"scaledFma(\1, exponent(S2.f64) > 1023 ? 128 : -128)"),
    (r"V_DIV_FIXUP_F(32|64)", r"exponent\(S1(\.f\d+\) == )", r"exponent(S0\1"),
]


@dataclass(frozen=True)
class Field:
    format: str  # such as F32, PK2_I16, or M64 for a mask
    width: int
    registers: str  # such as VGPR or SREG


@dataclass
class Opcode:
    manual: "Manual"
    encoding: str  # such as VOP2 or DS
    name: str  # in capitals, and with _E32 or _E64 if it has both encodings
    text: str
    fields: dict[str, Field]

    @property
    def plain_name(self) -> str:
        return re.sub("_E(32|64)$", "", self.name)

    @cached_property
    def run(self) -> Statement:
        return self.manual.translate(self.text)


class Manual:
    def __init__(self, wheel: Path, architecture: str) -> None:
        folder = wheel / "tinygrad/runtime/autogen/amd" / architecture
        # An opcode's encodings list different ones of its operands.
        fields: dict[str, dict[str, Field]] = defaultdict(dict)
        for _, name, rest in self._entries(folder / "operands.py"):
            for field, format, width, registers in _FIELD.findall(rest):
                fields[name][field.replace("vsrc", "src")] = Field(format, int(width), registers)
        for name in ("V_LDEXP_F16", "V_CMP_CLASS_F16", "V_CMPX_CLASS_F16"):
            fields[name]["src1"] = Field("I16", 16, "SRC")  # which the table calls a float
        self.opcodes = []
        for encoding, name, quoted in self._entries(folder / "str_pcode.py"):
            text = re.sub(r"\s*//.*", "", ast.literal_eval(quoted))
            for opcodes, pattern, replacement in CORRECTIONS:
                if re.match(opcodes, name):
                    text = re.sub(pattern, replacement, text)
            opcode = Opcode(self, encoding, name, text, {})
            opcode.fields = fields[opcode.plain_name]
            self.opcodes.append(opcode)
        self.named = {opcode.plain_name: opcode for opcode in self.opcodes}
        self.with_short_encoding = {opcode.plain_name for opcode in self.opcodes if opcode.name.endswith("_E32")}

    @staticmethod
    def _entries(path: Path) -> list[tuple[str, str, str]]:
        return re.findall(r"^  (\w+)Op\.(\w+): (.*),$", path.read_text(), re.MULTILINE)

    def translate(self, text: str) -> Statement:
        return translate(text, lambda name: self.named[name.upper().replace("S_FF1_", self._first_one)].run)

    @property
    def _first_one(self) -> str:
        """RDNA's manual still calls the instruction by its old name."""
        return "S_FF1_" if "S_FF1_I32_B32" in self.named else "S_CTZ_"
