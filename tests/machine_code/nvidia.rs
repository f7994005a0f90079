use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::PathBuf;

use super::{Code, kernels};
use crate::support::{Platform, Run, tool};

const TARGETS: [&str; 3] = ["sm_80", "sm_90", "sm_100a"];
const HANDSHAKE: &[&str] = &["BAR.SYNC*", "MEMBAR.ALL.SYS", "STG.E.STRONG.SYS", "LDG.E.STRONG.SYS", "CCTL.IVALL"];

fn cubin(target: &str) -> PathBuf {
    kernels(Platform::Cuda).flags(["-cubin", &format!("-arch={target}")]).build()
}

fn dump(target: &str, flags: &[&str]) -> String {
    let mut command = tool("cuobjdump");
    // cuobjdump runs nvdisasm, which lies beside it.
    let folder = PathBuf::from(command.get_program()).with_file_name("");
    command.env("NVDISASM_PATH", folder).args(flags).arg(cubin(target)).run().success().stdout
}

fn listing(target: &str, kernel: &str) -> Vec<String> {
    let text = dump(target, &["-sass", "-fun", kernel]);
    text.lines().filter_map(|line| Some(line.split_once("*/")?.1.split_once(';')?.0.trim().to_owned())).collect()
}

fn sass(target: &str, kernel: &str) -> Code {
    let unpredicated =
        |text: &str| text.split_whitespace().skip_while(|word| word.starts_with('@')).collect::<Vec<_>>().join(" ");
    Code(listing(target, kernel).iter().map(|text| unpredicated(text)).collect())
}

/// From the kernel's 16-bit store to its first poll, and from there by the shortest way to the block's next barrier.
/// That leaves out the slow path, which has fences of its own, wherever it is laid out.
fn hand_over(target: &str, kernel: &str) -> Code {
    const INSTRUCTION_BYTES: usize = 16;
    let (lines, Code(code)) = (listing(target, kernel), sass(target, kernel));
    let first = |pattern| code.iter().position(|instruction| Code::matches(instruction, pattern)).expect(pattern);
    let (store, poll) = (first("STG.E.U16"), first("LDG.E.STRONG.SYS"));
    let (mut ways, mut seen) = (VecDeque::from([Vec::from_iter(store..=poll)]), HashSet::new());
    loop {
        let way = ways.pop_front().expect("a barrier follows the poll");
        let at = way[way.len() - 1];
        if Code::matches(&code[at], "BAR.SYNC*") {
            return Code(way.into_iter().map(|at| code[at].clone()).collect());
        }
        let address = code[at].rsplit_once("0x").filter(|_| Code::matches(&code[at], "BRA*"));
        let jump = address.map(|(_, digits)| usize::from_str_radix(digits, 16).unwrap() / INSTRUCTION_BYTES);
        let always_leaves = lines[at].starts_with("BRA 0x") || lines[at] == "EXIT";
        let next = jump.into_iter().chain((!always_leaves).then_some(at + 1));
        ways.extend(next.filter(|&next| seen.insert(next)).map(|next| [&way[..], &[next]].concat()));
    }
}

/// A multicast store is an ordinary one in SASS, so only PTX shows it.
fn ptx(kernel: &str) -> Code {
    let text = fs::read_to_string(kernels(Platform::Cuda).flags(["-ptx", "-arch=sm_90"]).build()).unwrap();
    let body = text.split(".entry ").find(|entry| entry.starts_with(&format!("{kernel}("))).unwrap();
    Code(body.lines().map(|line| line.trim().trim_end_matches(';').to_owned()).collect())
}

#[test]
fn barrier_releases_and_acquires_at_system_scope() {
    for target in TARGETS {
        hand_over(target, "barrierAcqRel").assert_in_order(HANDSHAKE);
        assert!(!sass(target, "deviceScope").has_in_order(HANDSHAKE), "{target}");
        let relaxed = hand_over(target, "barrierRelaxed");
        relaxed.assert_in_order(&["BAR.SYNC*", "STG.E.STRONG.SYS", "LDG.E.STRONG.SYS"]);
        assert!(!relaxed.has_in_order(HANDSHAKE), "{target}");
    }
}

/// Registers are allotted in eights, so up to 32 cost a kernel what stock's 29 do.
#[test]
fn a_barrier_with_its_order_given_at_run_time_stays_lean() {
    let code = sass("sm_90", "barrierLoop");
    code.assert_in_order(HANDSHAKE);
    assert_eq!(code.count("BRX*"), 0, "a jump table");
    let usage = dump("sm_90", &["-res-usage", "-fun", "barrierLoop"]);
    let registers = usage.split_whitespace().find_map(|word| word.strip_prefix("REG:")?.parse::<u32>().ok());
    assert!(registers.is_some_and(|count| count <= 32), "{usage}");
}

#[test]
fn low_latency_words_move_whole_at_system_scope() {
    for target in TARGETS {
        sass(target, "lowLatency").assert_in_order(&["STG.E.64.STRONG.SYS", "LDG.E.64.STRONG.SYS"]);
    }
}

#[test]
fn reduce_copy_uses_wide_global_accesses_and_no_stack() {
    for target in TARGETS {
        for kernel in ["sumFloat", "sumHalf"] {
            let code = sass(target, kernel);
            assert!(code.count("LDG.E.128") >= 8 && code.count("STG.E.128") >= 4, "{target} {kernel}");
            assert_eq!(code.count("LD.*") + code.count("ST.*"), 0, "{target} {kernel} has generic accesses");
            assert_eq!(code.count("LDL*") + code.count("STL*"), 0, "{target} {kernel} uses the stack");
        }
    }
}

/// A policy that differed between lanes would be fetched anew for each access, which slows every size.
#[test]
fn reduce_copy_keeps_its_cache_policies_in_uniform_registers() {
    ptx("sumFloat").assert_in_order(&["ld.global.L2::cache_hint.v4.b32", "st.global.L2::cache_hint.v4.b32"]);
    let fetches = sass("sm_90", "sumFloat").count("R2UR*");
    assert!(fetches <= 8, "{fetches} moves to uniform registers");
}

#[test]
fn multimem_sums_each_type_in_the_switch() {
    let forms: [(&str, &str, &[&str]); 8] = [
        ("sm_90", "multimemFloat", &["LDGMC.E.ADD.F32x4.RN.STRONG.SYS", "LDGMC.E.ADD.F32.RN.STRONG.SYS"]),
        ("sm_90", "multimemDouble", &["LDGMC.E.ADD.F64.RN.STRONG.SYS"]),
        ("sm_90", "multimemInt", &["LDGMC.E.ADD.32.STRONG.SYS"]),
        ("sm_90", "multimemLong", &["LDGMC.E.ADD.64.STRONG.SYS"]),
        ("sm_90", "multimemHalf", &["LDGMC.E.F32ADD.F16x8.RN.STRONG.SYS", "LDGMC.E.F32ADD.F16x2.RN.STRONG.SYS"]),
        ("sm_90", "multimemBfloat", &["LDGMC.E.F32ADD.BF16x8.RN.STRONG.SYS", "LDGMC.E.F32ADD.BF16x2.RN.STRONG.SYS"]),
        ("sm_100a", "multimemE4m3", &["LDGMC.E.HPADD.E4M3x16.RN.STRONG.SYS", "LDGMC.E.HPADD.E4M3x4.RN.STRONG.SYS"]),
        ("sm_100a", "multimemE5m2", &["LDGMC.E.HPADD.E5M2x16.RN.STRONG.SYS", "LDGMC.E.HPADD.E5M2x4.RN.STRONG.SYS"]),
    ];
    for (target, kernel, instructions) in forms {
        let code = sass(target, kernel);
        instructions.iter().for_each(|instruction| code.assert_in_order(&[instruction]));
    }
    assert_eq!(sass("sm_80", "multimemFloat").count("LDGMC*"), 0);
}

#[test]
fn multimem_stores_go_through_the_switch() {
    for store in ["multimem.st.global.v4.f32", "multimem.st.global.b32"] {
        ptx("multimemFloat").assert_in_order(&[store]);
    }
    let narrow = ["multimem.red.relaxed.sys.global.and.b32", "multimem.red.relaxed.sys.global.or.b32"];
    ptx("multimemHalf").assert_in_order(&narrow);
    ptx("multimemBroadcast").assert_in_order(&["multimem.st.relaxed.sys.global.b64"]);
    let arrival = ["fence.proxy.alias", "fence.release.sys", "multimem.st.relaxed.sys.global.b32"];
    ptx("multimemBarrier").assert_in_order(&arrival);
}
