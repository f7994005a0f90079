"""Cases for loads, stores and atomics, in every way of forming an address, and for the LDS's crossbar."""

import re
from collections.abc import Iterator

from machine import (
    EXEC,
    LDS_APERTURE,
    MAX_LANES,
    MEMORY_ADDRESS,
    MEMORY_BYTES,
    SCRATCH_APERTURE,
    Case,
    Snapshot,
    Target,
    registers,
)
from manual import Field, Opcode
from operands import Source, draw_related, in_vector
from pseudocode import Memory, Variables
from values import ones, raw, truth

RESULT, ADDRESS, DATA, SECOND_DATA, BASE = 4, 10, 12, 16, 16
LANE_BYTES = MEMORY_BYTES // MAX_LANES


def _memory(snapshot: Snapshot) -> Memory:
    return Memory(memoryview(snapshot.memory).cast("B"))


def _element(opcode: Opcode) -> Field:
    """The type of an atomic's value."""
    if match := re.search(r"_B?F(16|32|64)$", opcode.name):
        return Field("PK2_F16", 32, "") if match[1] == "16" else Field(f"F{match[1]}", int(match[1]), "")
    return Field("I", 64 if opcode.name.endswith(("64", "X2")) else 32, "")


class _Access:
    """What is the same for the LDS and the other memories. `places` are where in the snapshot's memory lanes go."""

    def __init__(self, target: Target, opcode: Opcode, data: list[Source], result: Source | None) -> None:
        self.target, self.opcode, self.data, self.result = target, opcode, data, result
        self.places = [0] * MAX_LANES

    def draw_values(self, snapshot: Snapshot, lane: int) -> None:
        element = _element(self.opcode)
        old, *values = draw_related(self.target.random, [element] * 3)
        if "RETURN_DATA" not in self.opcode.text or not self.data:
            return
        memory, place = _memory(snapshot), self.places[lane]
        memory[place] = raw(memory[place].bits & ~ones(element.width) | old, 128)
        self.data[0].write(snapshot, lane, values[0] | values[1] << element.width)
        self.data[-1].write(snapshot, lane, values[-1] | values[0] << element.width)

    def run(self, snapshot: Snapshot, lane: int, variables: Variables) -> None:
        old = raw(self.result.read(snapshot, lane), self.result.width) if self.result else raw(0, 128)
        data = [raw(each.read(snapshot, lane), each.width) for each in self.data] or [old]
        variables |= {
            "MEM": _memory(snapshot),
            "RETURN_DATA": old,
            "VDATA": data[0],
            "DATA": data[0],
            "DATA2": data[-1],
        }
        self.opcode.run(variables)
        if self.result:
            self.result.write(
                snapshot, lane, variables["RETURN_DATA" if "RETURN_DATA" in self.opcode.text else "VDATA"].bits
            )


def lds_cases(target: Target, opcode: Opcode) -> Iterator[Case]:
    for shared in (False, True):
        yield _lds_case(target, opcode, shared)


def _lds_case(target: Target, opcode: Opcode, shared: bool) -> Case:
    chance, fields = target.random, opcode.fields
    data = [
        in_vector(row, fields[name].width) for name, row in (("data0", DATA), ("data1", SECOND_DATA)) if name in fields
    ]
    # A result may overwrite the address.
    result = in_vector(ADDRESS if shared and not data else RESULT, fields["vdst"].width) if "vdst" in fields else None
    access = _Access(target, opcode, data, result)
    paired = "OFFSET1.u32" in opcode.text
    low, high = (
        (chance.randrange(4), chance.randrange(4, 8)) if paired else (16 * chance.randrange(16), chance.randrange(4))
    )
    offset = 0 if paired else high << 8 | low
    operands = [each.text for each in (result, in_vector(ADDRESS, 32), *data) if each]
    offsets = f"offset0:{low} offset1:{high}" if paired else f"offset:{offset}"

    def prepare(snapshot: Snapshot) -> None:
        for lane in range(target.lanes):
            # With two places for each lane, lanes must not meet, since the manual gives no order.
            access.places[lane] = 64 * (lane % 4 if shared and not paired else lane)
            snapshot.set_vector(ADDRESS, lane, 32, access.places[lane] - offset)
            access.draw_values(snapshot, lane)
        if re.search("ST(RIDE)?64", opcode.name):
            snapshot.set_scalar(EXEC, 64, snapshot.scalar(EXEC, 64) & 0xF)

    def expect(snapshot: Snapshot) -> None:
        for lane in snapshot.active(target.lanes):
            address = access.places[lane] - (offset if "OFFSET" in opcode.text else 0)
            offsets = {"OFFSET0": raw(low), "OFFSET1": raw(high), "OFFSET": raw(offset)}
            access.run(snapshot, lane, offsets | {"ADDR": raw(address)})

    def permute(snapshot: Snapshot) -> None:
        rows = {"ADDR": raw(ADDRESS), "DATA0": raw(DATA), "VDST": raw(RESULT), "OFFSET": raw(offset)}
        wave = {"EXEC": raw(snapshot.scalar(EXEC, target.lanes), 64), "WAVE64": truth(target.lanes == 64)}
        opcode.run(snapshot.register_files() | rows | wave)

    text = f"{opcode.name.lower()} {', '.join(operands)} {offsets}"
    return Case(text, lambda snapshot: None, permute, 4) if "PERMUTE" in opcode.name else Case(text, prepare, expect)


def flat_cases(target: Target, opcode: Opcode) -> Iterator[Case]:
    ways = {"FLAT": ["vector"], "GLOBAL": ["vector", "both"], "SCRATCH": ["vector", "both", "scalar", "neither"]}
    for way in ways[opcode.encoding]:
        for returns in (False, True) if "ATOMIC" in opcode.name else ("LOAD" in opcode.name,):
            yield _flat_case(target, opcode, way, returns)


def _flat_case(target: Target, opcode: Opcode, way: str, returns: bool) -> Case:
    """`way` says which registers hold parts of the address."""
    chance, fields, segment = target.random, opcode.fields, opcode.encoding
    data = [in_vector(DATA, fields["data"].width)] if "data" in fields else []
    result = in_vector(RESULT, fields["vdst"].width) if returns else None
    access = _Access(target, opcode, data, result)
    has_vector, has_scalar = way in ("vector", "both"), way in ("scalar", "both")
    scalar_width = 32 if segment == "SCRATCH" else 64
    vector_width = 32 if has_scalar else scalar_width
    offset = 16 * (chance.randrange(8) if segment == "FLAT" or way == "neither" else chance.randrange(-8, 8))
    operands = [result.text if result else "", registers("v", ADDRESS, vector_width) if has_vector else "off"]
    operands += [each.text for each in data]
    if segment != "FLAT":
        operands.append(registers("s", BASE, scalar_width) if has_scalar else "off")
    returning = ("sc0" if target.is_gfx942 else "glc") if returns and data else ""

    def prepare(snapshot: Snapshot) -> None:
        start = 0 if segment == "SCRATCH" else MEMORY_ADDRESS
        # The vector's part is unsigned, so in global memory it may have its top bit set.
        base = (
            start - offset - (chance.choice([0, 1 << 31]) if start else 0 if has_vector else -32) if has_scalar else 0
        )
        snapshot.set_scalar(BASE, scalar_width, base)
        for lane in range(target.lanes):
            within = 8 * chance.randrange(16) if has_vector else base + offset
            within += chance.randrange(8) if has_vector and "ATOMIC" not in opcode.name else 0
            place = access.places[lane] = lane * LANE_BYTES + within
            address = within if segment == "SCRATCH" else MEMORY_ADDRESS + place
            if segment == "FLAT":
                address = chance.choice([address, LDS_APERTURE + place, SCRATCH_APERTURE + within])
            snapshot.set_vector(ADDRESS, lane, vector_width, address - offset - base)
            access.draw_values(snapshot, lane)

    def expect(snapshot: Snapshot) -> None:
        for lane in snapshot.active(target.lanes):
            access.run(snapshot, lane, {"ADDR": raw(access.places[lane]), "SADDR": raw(0), "OFFSET": raw(0)})

    text = f"{opcode.name.lower()} {', '.join(filter(None, operands))} offset:{offset} {returning}"
    return Case(text, prepare, expect)


def scalar_load_cases(target: Target, opcode: Opcode) -> Iterator[Case]:
    width, place = opcode.fields["sdata"].width, 4 * target.random.randrange(100)

    def expect(snapshot: Snapshot) -> None:
        variables: Variables = dict.fromkeys(("ADDR", "SBASE", "SOFFSET", "OFFSET"), raw(place))
        variables["MEM"] = _memory(snapshot)
        opcode.run(variables)
        snapshot.set_scalar(32, width, variables["SDATA"].bits)

    def case(offsets: str, total: int) -> Case:
        def prepare(snapshot: Snapshot) -> None:
            snapshot.set_scalar(BASE, 64, MEMORY_ADDRESS + place - total)
            snapshot.set_scalar(BASE + 2, 32, 1 << 31)

        base = registers("s", BASE, 64)
        return Case(f"{opcode.name.lower()} {registers('s', 32, width)}, {base}, {offsets}", prepare, expect)

    yield case("0x1234", 0x1234)
    yield case("-8", -8)
    yield case(f"s{BASE + 2}", 1 << 31)
    yield case(f"s{BASE + 2} offset:16", (1 << 31) + 16)
