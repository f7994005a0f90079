"""Cases for the vector unit, with operands of every kind and with the modifiers that an opcode takes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from machine import EXEC, M0, VCC, Case, Snapshot, Target, registers
from manual import Field, Opcode
from modifiers import SDWA_PARTS, Dpp, Selection, random_dpp
from operands import Source, constant, draw, draw_related, in_scalar, in_vector
from pseudocode import Variables
from values import Value, ones, raw, real, truth

DESTINATION, FIRST_SOURCE = 4, 10
FLAGS, MASK, SCALAR_SOURCE = 8, 12, 16
_FLOATS = ("F16", "F32", "F64")


@dataclass
class _Operand:
    field: Field
    source: Source
    selection: Selection
    negate: bool = False
    absolute: bool = False
    # For each element of a packed operand: the element that it reads, and whether it is negated.
    elements: list[tuple[int, int]] | None = None

    def text(self, names_halves: bool) -> str:
        text = self.source.text
        if names_halves and self.field.width == 16 and self.source.row is not None:
            text += ".h" if self.selection.first else ".l"
        text = f"abs({text})" if self.absolute else text
        text = f"neg({text})" if self.negate else text
        return f"sext({text})" if self.selection.extends_sign else text

    def value(self, bits: int) -> Value:
        width = self.field.width
        if self.elements:
            half = width // 2
            low, high = ((bits >> half * read & ones(half)) ^ negate << (half - 1) for read, negate in self.elements)
            return raw(low | high << half, width)
        sign = 1 << (width - 1)
        return raw(self.selection.extract(bits) & ~(sign * self.absolute) ^ sign * self.negate, self.source.width)


class _Instruction:
    """One way to write an opcode. It starts with all sources in vector registers and no modifier."""

    def __init__(
        self, target: Target, opcode: Opcode, row: int = DESTINATION, first_source: int = FIRST_SOURCE
    ) -> None:
        self.target, self.opcode, self.row, self.program = target, opcode, row, opcode.run
        self.name = opcode.name.lower().replace("mad_mix", "fma_mix")
        self.modifiers: list[str] = []
        self.variables: Variables = {"OPSEL": raw(0), "OPSEL_HI": raw(0), "SDWA_SRC0_SEL": raw(0)}
        self.variables |= {name.replace("_", ""): raw(code) for code, name in enumerate(SDWA_PARTS)}
        self.dpp: Dpp | None = None
        self.clamps = False
        self.compares = opcode.name.startswith("V_CMP")
        self.result = None if self.compares else opcode.fields["vdst"]
        # Lanes are named in the pseudocode of an instruction that works on the whole wave at once.
        self.whole_wave = bool(re.search(r"VGPR\[(?!laneId)", opcode.text))
        self.operands: list[_Operand] = []
        for name in ("src0", "src1", "src2"):
            if (each := opcode.fields.get(name)) and each.format != "M64":
                k = len(self.operands)
                scalar = each.registers.startswith("SSRC")
                source = in_scalar(SCALAR_SOURCE + k, 32) if scalar else in_vector(first_source + 2 * k, each.width)
                self.operands.append(_Operand(each, source, Selection()))
        self.literal = draw(target.random, opcode.fields["src0"].format, opcode.fields["src0"].width)
        self.selection = Selection()
        if self.result and self.result.width == 16 and "OPSEL" not in opcode.text:
            # On gfx942 an opcode that has a short encoding clears the other half.
            clears = target.is_gfx942 and opcode.plain_name in opcode.manual.with_short_encoding
            self.selection = Selection(0, 16, keeps_rest=not clears)
        short = opcode.name.endswith("_E32")
        self.writes_flags = self.compares or bool(re.search(r"VCC\S* = |\bD1", opcode.text))
        self.reads_mask = bool(re.search(r"VCC\S*\[laneId\](?! =)", opcode.text))
        self.flags = VCC if short else FLAGS
        self.mask = VCC if short or "FMAS" in opcode.name else MASK
        self.writes_exec = opcode.name.startswith("V_CMPX")

    def text(self) -> str:
        target, opcode = self.target, self.opcode

        def mask(first: int) -> str:
            return ("vcc" if target.lanes == 64 else "vcc_lo") if first == VCC else registers("s", first, target.lanes)

        operands = []
        if self.result and self.result.registers.startswith("SREG"):
            operands.append(f"s{FLAGS}")
        elif self.result:
            names_half = self.result.width == 16 and not target.is_gfx942 and opcode.encoding != "VOP3P"
            half = (".h" if self.selection.first else ".l") if names_half else ""
            operands.append(registers("v", self.row, self.result.width) + half)
        if self.writes_flags and (target.is_gfx942 or not self.writes_exec):
            operands.append(mask(self.flags))
        sources = [operand.text(not target.is_gfx942) for operand in self.operands]
        if "SIMM32" in opcode.text:
            sources.insert(1 if "MK_" in opcode.name else 2, hex(self.literal))
        if self.reads_mask and "FMAS" not in opcode.name and "dual" not in self.name:
            sources.append(mask(self.mask))
        return " ".join([self.name, ", ".join(operands + sources), *self.modifiers])

    def prepare(self, snapshot: Snapshot) -> None:
        chance = self.target.random
        fields = [operand.field for operand in self.operands]
        for lane in snapshot.active(self.target.lanes):
            if self.result and self.result.width >= 32:
                old = draw(chance, self.result.format, self.result.width)
                snapshot.set_vector(self.row, lane, self.result.width, old)
            for operand, bits in zip(self.operands, draw_related(chance, fields), strict=True):
                if operand.field.width < 32:
                    around = Selection(operand.selection.first, operand.field.width, keeps_rest=True)
                    bits = around.insert(chance.getrandbits(32), bits)
                operand.source.write(snapshot, lane, bits)
        if "MOVREL" in self.opcode.name:
            snapshot.scalars[M0] = chance.randrange(4)

    def _bind(self, before: Snapshot, lane: int) -> Variables | None:
        """The variables for one lane, or None if DPP leaves the lane out."""
        bits = [operand.source.read(before, lane) for operand in self.operands]
        if self.dpp:
            other = self.dpp.source(lane)
            present = other is not None and before.scalar(EXEC, 64) >> other & 1
            if not self.dpp.enabled(lane) or not (present or self.dpp.zero_if_missing):
                return None
            bits[0] = self.operands[0].source.read(before, other or 0) if present else 0
        sources = [operand.value(each) for operand, each in zip(self.operands, bits, strict=True)]
        variables: Variables = {f"S{k}": source for k, source in enumerate(sources)}
        variables |= {"S": sources, "laneId": raw(lane), "D0": raw(0, 64), "D1": raw(0, 1)}
        if self.result:
            old = before.vector(self.row, lane, self.result.width)
            variables["D0"] = raw(old >> self.selection.first, max(self.result.width, 32))
        return variables

    def apply(self, before: Snapshot, after: Snapshot) -> None:
        lanes, flags = self.target.lanes, 0
        common = self.variables | after.register_files()
        common |= {
            "VCC": raw(before.scalar(self.mask, lanes), 64),
            "EXEC": raw(before.scalar(EXEC, lanes), 64),
            "EXEC_LO": raw(before.scalar(EXEC)),
            "WAVE32": truth(lanes == 32),
            "WAVE64": truth(lanes == 64),
            "M0": raw(before.scalars[M0]),
            "SIMM32": raw(self.literal),
            "SRC0": raw(self.operands[0].source.row or 0),
            "DST": raw(self.row),
            "VDST": raw(self.row),
        }
        for lane in [0] if self.whole_wave else before.active(lanes):
            if (variables := self._bind(before, lane)) is None:
                continue
            variables |= common
            self.program(variables)
            where = "EXEC" if self.writes_exec else "D0" if self.compares else "VCC"
            flags |= variables["D1"].bits << lane if "{ D1" in self.opcode.text else variables[where].bits & 1 << lane
            if self.result and "D0" in self.opcode.text:
                self._store(after, lane, variables["D0"].bits, self.result)
            if "SWAP" in self.opcode.name:
                self.operands[0].source.write(after, lane, variables["S0"].bits)
        if self.writes_exec:
            after.set_scalar(EXEC, lanes, flags)
        if self.writes_flags and (self.target.is_gfx942 or not self.writes_exec):
            after.set_scalar(self.flags, lanes, flags)

    def _store(self, after: Snapshot, lane: int, bits: int, result: Field) -> None:
        if result.registers.startswith("SREG"):
            after.set_scalar(FLAGS, 32, bits)
            return
        if self.clamps:
            number = Value("f", result.width, bits & ones(result.width)).real
            bits = real(0 if math.isnan(number) or number <= 0 else min(number, 1), result.width).bits
        if self.selection.width:
            bits &= ones(result.width)
        after.set_vector(self.row, lane, result.width, self.selection.insert(after.vector(self.row, lane), bits))

    def case(self, draws: int = 1) -> Case:
        return Case(self.text(), self.prepare, lambda snapshot: self.apply(snapshot.copy(), snapshot), draws)

    def vary_operands(self) -> "_Instruction":
        """One source becomes uniform, and another may be the destination too."""
        chance = self.target.random
        operand = self.operands[0] if self.name.endswith("e32") else chance.choice(self.operands)
        way = chance.randrange(3)
        operand.source = (
            constant(self.target, operand.field, way == 1) if way else in_scalar(SCALAR_SOURCE, operand.field.width)
        )
        if (other := self.operands[-1]) is not operand and other.source.row is not None:
            other.source = in_vector(self.row, other.field.width)
        return self

    def vary_signs(self) -> "_Instruction":
        chance = self.target.random
        for operand in self.operands:
            if operand.field.format in _FLOATS or "CNDMASK" in self.opcode.name:
                operand.negate = chance.random() < 0.5
                operand.absolute = chance.random() < 0.5 and self.opcode.encoding != "VOP3SD"
        if self.result and self.result.format in _FLOATS and chance.random() < 0.3:
            self.clamps = True
            self.modifiers.append("clamp")
        return self

    def vary_halves(self) -> "_Instruction":
        chance = self.target.random
        high = [operand.field.width == 16 and chance.random() < 0.5 for operand in self.operands]
        high.append(self.result is not None and self.result.width == 16 and chance.random() < 0.5)
        for operand, is_high in zip(self.operands, high, strict=False):
            operand.selection = Selection(16, 16) if is_high else Selection()
        if "OPSEL" in self.opcode.text:
            self.variables["OPSEL"] = raw(high[-1] << 3)
        elif high[-1]:
            self.selection = Selection(16, 16, keeps_rest=True)
        if self.target.is_gfx942:
            self.modifiers.insert(0, f"op_sel:{[int(bit) for bit in high]}")
        return self

    def vary_elements(self) -> "_Instruction":
        chance, count = self.target.random, len(self.operands)
        names = ["op_sel", "op_sel_hi", *(["neg_lo", "neg_hi"] if re.search("PK_.*_F", self.opcode.name) else [])]
        lists = {name: [chance.randrange(2) for _ in range(count)] for name in names}
        self.modifiers += [f"{name}:{bits}" for name, bits in lists.items()]
        if "MIX" in self.opcode.name:
            for operand, narrow in zip(self.operands, lists["op_sel_hi"], strict=True):
                if narrow and "." in operand.source.text:
                    operand.source.constant = real(float(operand.source.text), 16).bits
        if "OPSEL" in self.opcode.text:
            for name in names:
                self.variables[name.upper().replace("OP_", "OP")] = raw(
                    sum(bit << k for k, bit in enumerate(lists[name]))
                )
            return self
        for k, operand in enumerate(self.operands):
            negate = [lists.get(name, [0] * count)[k] for name in ("neg_lo", "neg_hi")]
            operand.elements = [(lists["op_sel"][k], negate[0]), (lists["op_sel_hi"][k], negate[1])]
        return self

    def with_sdwa(self) -> "_Instruction":
        chance = self.target.random
        self.name = self.name.replace("_e32", "_sdwa")
        if "SDWA" in self.opcode.text:
            part = chance.choice(
                [name for name in SDWA_PARTS if name.startswith("WORD" if "PK" in self.opcode.name else "BYTE")]
            )
            self.variables["SDWA_SRC0_SEL"] = raw(list(SDWA_PARTS).index(part))
            self.modifiers.append(f"src0_sel:{part}")
            return self
        if self.result:
            is_float, whole = self.result.format in _FLOATS, min(self.result.width, 32)
            # Neither the sign of a NaN nor one byte of it could be compared.
            parts = [name for name, (_, width) in SDWA_PARTS.items() if not is_float or width == whole]
            part, rest = chance.choice(parts), chance.choice(["PAD", "PRESERVE", *([] if is_float else ["SEXT"])])
            # What lies above a result of 16 bits is not defined unless the part ends there.
            part = "WORD_1" if part == "DWORD" and self.result.width == 16 and rest != "PAD" else part
            first, width = SDWA_PARTS[part]
            self.selection = Selection(first, width, rest == "SEXT", rest == "PRESERVE")
            self.modifiers += [f"dst_sel:{part}", f"dst_unused:UNUSED_{rest}"]
        for k, operand in enumerate(self.operands):
            part = chance.choice(list(SDWA_PARTS))
            is_integer = operand.field.format[0] in "IU"
            first, width = SDWA_PARTS[part]
            operand.selection = Selection(first, width, is_integer and chance.random() < 0.5)
            self.modifiers.append(f"src{k}_sel:{part}")
        return self

    def with_dpp(self) -> "_Instruction":
        self.name = self.name.replace("_e32", "_dpp")
        self.dpp = random_dpp(self.target.random, self.target.is_gfx942)
        self.modifiers.append(self.dpp.text)
        return self

    def saturating(self) -> "_Instruction":
        """The sum is worked out in 64 bits."""
        text = re.sub(r"S\d(\[.*?\])?\.[iu]\d+", r"64'I(\g<0>)", self.opcode.text)
        self.program = self.opcode.manual.translate(re.sub(r"\.([iu]\d+) = ([^;]*)", r".\1 = i32_to_\1(\2)", text))
        self.modifiers.append("clamp")
        return self


def vector_cases(target: Target, opcode: Opcode) -> Iterator[Case]:
    def new() -> _Instruction:
        return _Instruction(target, opcode)

    plain = new()
    if "PERMLANE" in opcode.name:
        # The pseudocode reads inactive lanes, as this asks.
        plain.modifiers.append("op_sel:[1,0]")
    if "WRITELANE" in opcode.name:
        plain.operands[1].source = Source("m0", 32, scalar=M0)
    yield plain.case(4 if plain.compares else 16)
    if plain.whole_wave or re.search("MOVREL|SWAP", opcode.name):
        return
    short = opcode.name.endswith("_E32")
    if opcode.encoding == "VOP3P":
        if "DOT" not in opcode.name:
            for _ in range(4):
                yield new().vary_elements().case()
                yield new().vary_operands().vary_elements().case()
    else:
        for _ in range(1 if plain.compares else 3):
            yield new().vary_operands().case()
        if not short:
            yield new().vary_signs().case()
        if any(each.width == 16 for each in opcode.fields.values()):
            for _ in range(1 if plain.compares else 3):
                yield new().vary_halves().case()
    if short and not re.search("MAC|DOT", opcode.name):
        for _ in range(1 if plain.compares else 2):
            yield new().with_sdwa().case()
            if not plain.writes_flags:
                yield new().with_dpp().case()
    if re.fullmatch(r"V_(PK_)?(ADD|SUB|SUBREV|MAD)(_NC)?_[IU](16|32)", opcode.plain_name) and not short:
        yield new().saturating().case(4)


def dual_case(target: Target, first: Opcode, second: Opcode) -> Case:
    """Two opcodes issued together, each of which reads the other's destination."""
    one, other = _Instruction(target, first), _Instruction(target, second, DESTINATION + 1, FIRST_SOURCE + 5)
    for instruction, row in ((one, other.row), (other, one.row)):
        instruction.name = instruction.opcode.plain_name.lower().replace("v_", "v_dual_", 1)
        instruction.operands[0].source = in_vector(row, 32)
    other.literal = one.literal

    def prepare(snapshot: Snapshot) -> None:
        one.prepare(snapshot)
        other.prepare(snapshot)

    def expect(snapshot: Snapshot) -> None:
        before = snapshot.copy()
        one.apply(before, snapshot)
        other.apply(before, snapshot)

    return Case(f"{one.text()} :: {other.text()}", prepare, expect)
