"""What the memory system is told of scopes, caches and waits, and what the interpreter refuses."""

from collections.abc import Iterator

from machine import EXEC, M0, MEMORY_ADDRESS, Snapshot, Target

# From the tables of code sequences in LLVM's guide to AMDGPU. Each access is to s[0:1].
_GFX942 = {
    "global_load_dword v1, v0, s[0:1]": "load wave vector",
    "global_load_dword v1, v0, s[0:1] sc0": "load workgroup vector",
    "global_load_dword v1, v0, s[0:1] sc1": "load agent vector",
    "global_load_dword v1, v0, s[0:1] sc0 sc1": "load system vector",
    "global_load_dword v1, v0, s[0:1] nt": "load wave vector nontemporal",
    "global_store_dword v0, v1, s[0:1]": "store wave vector",
    "global_store_dword v0, v1, s[0:1] sc1": "store agent vector",
    "global_store_dword v0, v1, s[0:1] sc0 nt sc1": "store system vector nontemporal",
    "global_atomic_add v0, v1, s[0:1]": "atomic agent vector",
    "global_atomic_add v1, v0, v1, s[0:1] sc0": "atomic agent vector",
    "global_atomic_add v0, v1, s[0:1] sc1": "atomic system vector",
    "scratch_store_dword off, v1, off": "store wave vector",
    "buffer_wbl2 sc1": "write-back agent",
    "buffer_wbl2 sc0 sc1": "write-back system",
    "buffer_inv sc0": "invalidate workgroup",
    "buffer_inv sc1": "invalidate agent",
    "buffer_inv sc0 sc1": "invalidate system",
    "s_mov_b32 s0, src_vccz": "unknown operand src_vccz: s_mov_b32 s0, src_vccz",
}
_GFX1100 = {
    "global_load_b32 v1, v0, s[0:1]": "load wave vector",
    "global_load_b32 v1, v0, s[0:1] glc": "load system vector",
    "global_load_b32 v1, v0, s[0:1] slc dlc": "load wave vector nontemporal",
    "global_store_b32 v0, v1, s[0:1]": "store system stores",
    "global_atomic_add_u32 v0, v1, s[0:1]": "atomic system stores",
    "global_atomic_add_u32 v1, v0, v1, s[0:1] glc": "atomic system vector",
    "buffer_gl0_inv": "invalidate workgroup",
    "buffer_gl1_inv": "invalidate agent",
    "s_waitcnt_vscnt null, 3": "wait stores 3",
}
_BOTH = {
    "s_waitcnt vmcnt(0)": "wait vector 0",
    "s_waitcnt vmcnt(37)": "wait vector 37",
    "s_waitcnt lgkmcnt(2)": "wait scalar 2",
    "s_waitcnt vmcnt(1) lgkmcnt(0)": "wait vector 1 wait scalar 0",
    "s_waitcnt expcnt(0)": "",
    "s_dcache_inv": "invalidate scalar",
    "v_cubeid_f32 v0, v1, v2, v3": "unknown instruction: v_cubeid_f32 v0, v1, v2, v3",
    "v_add_f32 v0, v1, v2 mul:2": "unhandled modifier mul:2: v_add_f32_e64 v0, v1, v2 mul:2",
    "v_mul_u32_u24 v0, v1, v2 clamp": "unhandled modifier clamp: v_mul_u32_u24_e64 v0, v1, v2 clamp",
    "ds_write_b32 v0, v1 offset:16384": "LDS address 16384 is out of range: there are 16384",
    "scratch_load_dword v1, off, off offset:256": "scratch address 256 is out of range: there are 256",
    "ds_add_u32 v0, v1 offset:2": "misaligned atomic at LDS address 2",
}
# clang 19 emits it, and LLVM 22 does not assemble it.
_READ_FIRST_LANE_OF_V4_TO_M0 = {"gfx942": bytes.fromhex("0405f87e"), "gfx1100": bytes.fromhex("0405fa7e")}


def wrong_reports(target: Target) -> Iterator[str]:
    table = (_GFX942 if target.is_gfx942 else _GFX1100) | _BOTH
    for (text, expected), code in zip(table.items(), target.assemble(list(table)), strict=True):
        snapshot = Snapshot()
        snapshot.set_scalar(0, 64, MEMORY_ADDRESS)
        snapshot.set_scalar(EXEC, 32, 1)
        report = code if isinstance(code, str) else target.run(code, snapshot) or target.probe.portCalls().decode()
        if report.strip() != expected:
            yield f"{text}: gave `{report}` and should give `{expected}`"

    snapshot = Snapshot()
    snapshot.set_vector(4, 0, 32, 7)
    if (fault := target.run(_READ_FIRST_LANE_OF_V4_TO_M0[target.name], snapshot)) or snapshot.scalars[M0] != 7:
        yield f"v_readfirstlane_b32 m0, v4: {fault or 'M0 is wrong'}"
