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

fn sass(target: &str, kernel: &str) -> Code {
    let listing = dump(target, &["-sass", "-fun", kernel]);
    let instructions = listing.lines().filter_map(|line| line.split_once("*/")?.1.split_once(';'));
    let unpredicated =
        |text: &str| text.split_whitespace().skip_while(|word| word.starts_with('@')).collect::<Vec<_>>().join(" ");
    Code(instructions.map(|(text, _)| unpredicated(text)).collect())
}

/// From the kernel's 16-bit store to where the slow path, which has fences of its own, first looks for a failure.
fn hand_over(target: &str, kernel: &str) -> Code {
    sass(target, kernel).between("STG.E.U16", "LDG.E.STRONG.GPU")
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
