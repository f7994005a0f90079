"""Cases for the scalar unit's arithmetic and jumps."""

from collections.abc import Iterator

from machine import EXEC, M0, SCC, VCC, Case, Snapshot, Target
from manual import Opcode
from operands import Source, constant, draw, draw_related, in_scalar
from pseudocode import Variables
from values import raw, truth

DESTINATION = 8


def scalar_cases(target: Target, opcode: Opcode) -> Iterator[Case]:
    fields = [opcode.fields[name] for name in ("ssrc0", "ssrc1") if name in opcode.fields]
    in_registers = [in_scalar(16 + 2 * k, field.width) for k, field in enumerate(fields)]
    for _ in range(8 if "simm16" in opcode.fields else 1):
        yield _case(target, opcode, in_registers, 10 if "simm16" in opcode.fields else 100)
    if "PC" in opcode.text or "MOVRELS" in opcode.name:
        return
    for k, field in enumerate(fields):
        for source in (
            constant(target, field, False),
            constant(target, field, True),
            in_scalar(DESTINATION, field.width),
        ):
            yield _case(target, opcode, [*in_registers[:k], source, *in_registers[k + 1 :]], 4)


def _case(target: Target, opcode: Opcode, sources: list[Source], draws: int) -> Case:
    chance, lanes = target.random, target.lanes
    fields = [opcode.fields[f"ssrc{k}"] for k in range(len(sources))]
    destination = in_scalar(DESTINATION, opcode.fields["sdst"].width) if "sdst" in opcode.fields else None
    immediate = draw(chance, "I16", 16) if "simm16" in opcode.fields else None
    operands = [each.text for each in (destination, *sources) if each] + ([] if immediate is None else [hex(immediate)])

    def prepare(snapshot: Snapshot) -> None:
        for source, bits in zip(sources, draw_related(chance, fields), strict=True):
            source.write(snapshot, 0, bits)
        if destination:
            like_immediate = immediate is not None and chance.random() < 0.3
            bits = (immediate or 0) - chance.choice([0, 1 << 16]) if like_immediate else draw(chance, "I", 32)
            snapshot.set_scalar(DESTINATION, 32, bits)
        for mask in (VCC, EXEC):
            snapshot.set_scalar(mask, 64, chance.choice([0, 1 << 40, chance.getrandbits(64)]))
        snapshot.scalars[M0] = 2 * chance.randrange(4)

    def expect(snapshot: Snapshot) -> None:
        variables: Variables = {f"S{k}": raw(source.read(snapshot), source.width) for k, source in enumerate(sources)}
        variables |= snapshot.register_files() | {
            "SCC": truth(snapshot.scalars[SCC]),
            "EXEC": raw(snapshot.scalar(EXEC, 64), 64),
            "EXECZ": truth(not snapshot.scalar(EXEC, lanes)),
            "VCCZ": truth(not snapshot.scalar(VCC, lanes)),
            "M0": raw(snapshot.scalars[M0]),
            "PC": raw(snapshot.pc, 64),
            "SRC0": raw(16),
            "DST": raw(DESTINATION),
        }
        old = destination and raw(destination.read(snapshot), destination.width)
        variables["D0"] = old
        if immediate is not None:
            # CDNA's manual calls the constant S0 or S1.
            variables["SIMM16"] = variables["S1"] = raw(immediate, 16)
            variables["S0"] = old if "CMPK" in opcode.name else variables["SIMM16"]
        opcode.run(variables)
        if destination and variables["D0"] is not old:
            destination.write(snapshot, 0, variables["D0"].bits)
        snapshot.scalars[SCC] = variables["SCC"].bits
        snapshot.set_scalar(EXEC, 64, variables["EXEC"].bits)
        snapshot.pc = variables["PC"].bits

    return Case(f"{opcode.name.lower()} {', '.join(operands)}", prepare, expect, draws)
