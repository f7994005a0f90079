use std::fs;

use super::{Code, kernels};
use crate::support::Platform;

struct Target {
    name: &'static str,
    /// From the block's barrier to the last cache invalidation.
    handshake: &'static [&'static str],
    /// Whether system scope has instructions of its own here.
    scopes_differ: bool,
}

const GFX942: &[&str] = &[
    "s_waitcnt vmcnt(0)",
    "s_barrier",
    "buffer_wbl2 sc0 sc1",
    "s_waitcnt vmcnt(0)",
    "global_store_dword sc0 sc1",
    "global_load_dword sc0 sc1",
    "s_waitcnt vmcnt(0)",
    "buffer_inv sc0 sc1",
];

const TARGETS: [Target; 6] = [
    Target {
        name: "gfx90a",
        handshake: &[
            "s_waitcnt vmcnt(0)",
            "s_barrier",
            "buffer_wbl2",
            "s_waitcnt vmcnt(0)",
            "global_store_dword",
            "global_load_dword glc",
            "s_waitcnt vmcnt(0)",
            "buffer_invl2",
            "buffer_wbinvl1_vol",
        ],
        scopes_differ: true,
    },
    Target { name: "gfx942", handshake: GFX942, scopes_differ: true },
    Target { name: "gfx950", handshake: GFX942, scopes_differ: true },
    Target {
        name: "gfx1030",
        handshake: &[
            "s_waitcnt_vscnt",
            "s_barrier",
            "global_store_dword",
            "global_load_dword glc dlc",
            "buffer_gl1_inv",
        ],
        scopes_differ: false,
    },
    Target {
        name: "gfx1100",
        handshake: &["s_waitcnt_vscnt", "s_barrier", "global_store_b32", "global_load_b32 glc", "buffer_gl1_inv"],
        scopes_differ: false,
    },
    Target {
        name: "gfx1201",
        handshake: &[
            "s_barrier_wait",
            "global_wb scope:SCOPE_SYS",
            "s_wait_storecnt",
            "global_store_b32 scope:SCOPE_SYS",
            "global_load_b32 scope:SCOPE_SYS",
            "global_inv scope:SCOPE_SYS",
        ],
        scopes_differ: true,
    },
];

struct Assembly(String);

impl Assembly {
    fn of(target: &str) -> Self {
        let flags = ["-S", "--cuda-device-only", &format!("--offload-arch={target}")];
        Self(fs::read_to_string(kernels(Platform::Hip).flags(flags).build()).unwrap())
    }

    fn kernel(&self, name: &str) -> Code {
        let body = self.0.lines().skip_while(|line| !line.starts_with(&format!("{name}:")));
        Code(body.take_while(|line| !line.starts_with(".Lfunc_end")).map(|line| line.trim().to_owned()).collect())
    }

    /// From the kernel's 16-bit store to its 16-bit load. The slow path, which has fences of its own, lies after that.
    fn hand_over(&self, name: &str) -> Code {
        let is_narrow = |line: &String| ["short", "b16", "u16"].iter().any(|width| line.contains(width));
        let Code(lines) = self.kernel(name);
        let from_store = lines.into_iter().skip_while(|line| !(line.starts_with("global_store") && is_narrow(line)));
        let code = Code(from_store.take_while(|line| !(line.starts_with("global_load") && is_narrow(line))).collect());
        assert!(code.count("s_barrier*") >= 2, "{name} has no hand-over: {code:#?}");
        code
    }
}

#[test]
fn barrier_releases_and_acquires_at_system_scope() {
    for target in TARGETS {
        let assembly = Assembly::of(target.name);
        assembly.hand_over("barrierAcqRel").assert_in_order(target.handshake);
        assert!(!assembly.hand_over("barrierRelaxed").has_in_order(target.handshake), "{}", target.name);
        if target.scopes_differ {
            assert!(!assembly.hand_over("deviceScope").has_in_order(target.handshake), "{}", target.name);
        }
    }
}

#[test]
fn barrier_writes_the_cache_back_once_and_only_to_release() {
    let assembly = Assembly::of("gfx942");
    assert_eq!(assembly.hand_over("barrierAcqRel").count("buffer_wbl2"), 1);
    assert_eq!(assembly.hand_over("barrierRelaxed").count("buffer_wbl2"), 0);
    assert_eq!(assembly.hand_over("barrierRelaxed").count("buffer_inv"), 0);
}

#[test]
fn low_latency_words_move_whole_at_system_scope() {
    let words = ["global_store_dwordx2 sc0 sc1", "global_load_dwordx2 sc0 sc1"];
    Assembly::of("gfx942").kernel("lowLatency").assert_in_order(&words);
    let words = ["global_store_b64 scope:SCOPE_SYS", "global_load_b64 scope:SCOPE_SYS"];
    Assembly::of("gfx1201").kernel("lowLatency").assert_in_order(&words);
}

#[test]
fn reduce_copy_uses_wide_global_accesses_and_nothing_uses_scratch() {
    for target in TARGETS {
        let assembly = Assembly::of(target.name);
        for name in ["sumFloat", "sumHalf"] {
            let code = assembly.kernel(name);
            assert!(code.count("global_load_dwordx4") + code.count("global_load_b128") >= 8, "{} {name}", target.name);
            assert!(
                code.count("global_store_dwordx4") + code.count("global_store_b128") >= 4,
                "{} {name}",
                target.name
            );
            assert_eq!(code.count("flat_*"), 0, "{} {name}", target.name);
        }
        let sizes: Vec<_> = assembly.0.lines().filter_map(|line| line.strip_prefix("; ScratchSize: ")).collect();
        assert!(sizes.len() >= 6 && sizes.iter().all(|&size| size == "0"), "{}: {sizes:?}", target.name);
    }
}
