"""The assembler, and the interpreter by way of probe.cpp."""

import ctypes
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from values import Value, ones, raw

ROWS, MAX_LANES, MEMORY_BYTES = 32, 64, 1 << 14
MEMORY_ADDRESS, LDS_APERTURE, SCRATCH_APERTURE = 0x7654_0000_0000, 1 << 48, 2 << 48
VCC, M0, EXEC, SCC = 106, 124, 126, 128
USUAL_MODE = 0xF0


class Snapshot(ctypes.Structure):
    _fields_ = (
        ("vectors", ctypes.c_uint32 * (ROWS * MAX_LANES)),
        ("memory", ctypes.c_uint8 * MEMORY_BYTES),
        ("pc", ctypes.c_uint64),
        ("scalars", ctypes.c_uint32 * (SCC + 1)),
        ("mode", ctypes.c_uint32),
    )

    def copy(self) -> "Snapshot":
        return Snapshot.from_buffer_copy(self)

    def scalar(self, first: int, width: int = 32) -> int:
        return sum(int(self.scalars[first + k]) << 32 * k for k in range(words(width)))

    def set_scalar(self, first: int, width: int, bits: int) -> None:
        for k in range(words(width)):
            self.scalars[first + k] = bits >> 32 * k & ones(32)

    def vector(self, first: int, lane: int, width: int = 32) -> int:
        return sum(int(self.vectors[(first + k) * MAX_LANES + lane]) << 32 * k for k in range(words(width)))

    def set_vector(self, first: int, lane: int, width: int, bits: int) -> None:
        for k in range(words(width)):
            self.vectors[(first + k) * MAX_LANES + lane] = bits >> 32 * k & ones(32)

    def active(self, lanes: int) -> Iterator[int]:
        mask = self.scalar(EXEC, lanes)
        return (lane for lane in range(lanes) if mask >> lane & 1)

    def register_files(self) -> dict[str, object]:
        """As the pseudocode names them: `SGPR[n]` and `VGPR[lane][n]`."""
        return {"SGPR": _Scalars(self), "VGPR": _Lanes(self)}


@dataclass
class _Scalars:
    snapshot: Snapshot

    def __getitem__(self, first: int) -> Value:
        return raw(self.snapshot.scalar(first, 64), 64)

    def __setitem__(self, first: int, value: Value) -> None:
        self.snapshot.set_scalar(first, 64, value.bits)


@dataclass
class _Lanes:
    snapshot: Snapshot

    def __getitem__(self, lane: int) -> "_Lane":
        return _Lane(self.snapshot, lane)


@dataclass
class _Lane:
    snapshot: Snapshot
    lane: int

    def __getitem__(self, row: int) -> Value:
        return raw(self.snapshot.vector(row, self.lane))

    def __setitem__(self, row: int, value: Value) -> None:
        self.snapshot.set_vector(row, self.lane, 32, value.bits)


def words(width: int) -> int:
    return (width + 31) // 32


def registers(letter: str, first: int, width: int) -> str:
    return f"{letter}{first}" if width <= 32 else f"{letter}[{first}:{first + words(width) - 1}]"


@dataclass
class Case:
    text: str  # for the assembler
    prepare: Callable[[Snapshot], None]  # draws the operands
    expect: Callable[[Snapshot], None]  # does what the manual says; it leaves the pc alone unless it jumps
    draws: int = 1


@dataclass
class Target:
    name: str
    lanes: int
    probe: ctypes.CDLL
    random: random.Random

    @property
    def is_gfx942(self) -> bool:
        return self.name == "gfx942"

    def assemble(self, lines: list[str]) -> list[bytes | str]:
        """Each line's encoding, or the assembler's objection."""
        options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={self.name}", f"-mattr=+wavefrontsize{self.lanes}"]
        done = subprocess.run(
            ["llvm-mc-22", *options, "-show-encoding"], input="\n".join(lines), capture_output=True, text=True
        )
        errors = {int(line) - 1: why for line, why in re.findall(r"<stdin>:(\d+):\d+: error: (.*)", done.stderr)}
        encodings = re.findall(r"encoding: \[(.*)\]", done.stdout)
        assert len(encodings) + len(errors) == len(lines), done.stderr[-2000:]
        codes = (bytes(int(byte, 16) for byte in encoding.split(",")) for encoding in encodings)
        return [errors.get(line) or next(codes) for line in range(len(lines))]

    def run(self, code: bytes, snapshot: Snapshot) -> str | None:
        """Returns the interpreter's fault, if any."""
        fault = self.probe.probe(self.is_gfx942, self.lanes, code, len(code), ctypes.byref(snapshot))
        return fault.decode() if fault else None


def load_probe(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    library.probe.argtypes = (ctypes.c_bool, ctypes.c_uint, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p)
    library.probe.restype = library.portCalls.restype = ctypes.c_char_p
    return library
