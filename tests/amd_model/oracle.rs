//! The interpreter does what the pseudocode of AMD's manuals says; see `isa/oracle/oracle.py`.

use super::built;
use crate::support::{Outcome, Run, folder_named_by, repo, tool};

/// Checks the opcodes whose names match the regular expression.
fn check(target: &str, lanes: &str, opcodes: &str) -> Outcome {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let probe = folder.path().join("probe.so");
    let mut link = tool("clang++-22");
    link.args(["-std=c++20", "-shared", "-fPIC", "-Wl,-z,defs"]).arg(repo("tests/amd_model/isa/oracle/probe.cpp"));
    link.arg(built("--isa")).arg("-o").arg(&probe).run().success();

    let mut oracle = tool("python3");
    oracle.arg("-B").arg(repo("tests/amd_model/isa/oracle/oracle.py"));
    oracle.arg(folder_named_by("SYMLANE_TEST_AMD_PSEUDOCODE")).arg(probe).args([target, lanes, opcodes]).run().success()
}

// The counts show an opcode that has dropped out of the check.

#[test]
fn gfx942_agrees_with_the_pseudocode() {
    check("gfx942", "64", "").says(": 827 opcodes checked");
}

#[test]
fn gfx1100_agrees_with_the_pseudocode() {
    check("gfx1100", "32", "").says(": 809 opcodes checked");
}

/// The HSA runtime's own kernels have waves of 64 there, which changes only what depends on masks or on other lanes.
#[test]
fn gfx1100_agrees_with_the_pseudocode_in_waves_of_64() {
    check("gfx1100", "64", "_CO_|CMPX?_LT_|CNDMASK|MBCNT|LANE|PERMUTE|BRANCH|GLOBAL_(LOAD|STORE)")
        .says(": 66 opcodes checked");
}
