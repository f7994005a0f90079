//! The memory model passes correct programs, and catches each fence that is taken out of their machine code.
//!
//! The results are exact. One thread gives all waves of a process their turns, and between processes these tests rely
//! only on caches, which keep their lines for as long as the kernels run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Model, own_program};
use crate::support::{Run, ranks, scratch, tool};

// The first word of each instruction. Those of the caches have a second word, which is zero.
const NOP: u32 = 0xbf80_0000;
const WRITE_BACK: u32 = 0xe0a0_8000;
const INVALIDATE: u32 = 0xe0a4_8000;
const SYSTEM_SCOPE: u32 = 0x4000;
const GFX11_INVALIDATE: u32 = 0xe0b0_0000;
const GFX11_WAIT_FOR_STORES: u32 = 0xbc7c_0000;

/// Changes the instruction at the start of some code, if it is one of those meant.
type Mutation = fn(&mut [u32]);

fn is_cache_control(code: &[u32], instruction: u32) -> bool {
    code[0] & !SYSTEM_SCOPE == instruction && code[1] == 0
}

fn without_write_backs(code: &mut [u32]) {
    if is_cache_control(code, WRITE_BACK) {
        code[..2].fill(NOP);
    }
}

fn without_invalidations(code: &mut [u32]) {
    if is_cache_control(code, INVALIDATE) || is_cache_control(code, GFX11_INVALIDATE) {
        code[..2].fill(NOP);
    }
}

/// What LLVM does to a release fence with no access pending: nothing waits between it and the flag's store.
fn without_waits_after_write_backs(code: &mut [u32]) {
    let is_wait = |word: u32| word >> 16 == 0xbf8c;
    let is_store_or_atomic = |word: u32| word >> 26 == 0x37 && (word >> 18) & 0x7f >= 0x18;
    if is_cache_control(code, WRITE_BACK) {
        let before_flag = code.iter_mut().take_while(|word| !is_store_or_atomic(**word));
        before_flag.filter(|word| is_wait(**word)).for_each(|word| *word = NOP);
    }
}

fn with_fences_of_device_scope(code: &mut [u32]) {
    if is_cache_control(code, WRITE_BACK) || is_cache_control(code, INVALIDATE) {
        code[0] &= !SYSTEM_SCOPE;
    }
}

fn without_waits_for_stores(code: &mut [u32]) {
    if code[0] == GFX11_WAIT_FOR_STORES {
        code[0] = NOP;
    }
}

/// A copy of the program in `folder`, with the mutation applied all over its code objects.
fn mutant(program: &Path, mutation: Mutation, folder: &Path) -> PathBuf {
    let (bundle, copy) = (folder.join("bundle"), folder.join("mutant"));
    let section = format!(".hip_fatbin={}", bundle.display());
    tool("llvm-objcopy-22").args(["--dump-section", &section]).arg(program).arg(&copy).run().success();
    let mut bytes = fs::read(&bundle).unwrap();
    let original: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let mut words = original.clone();
    (0..words.len() - 1).for_each(|start| mutation(&mut words[start..]));
    assert!(words != original, "{} has no such instruction", program.display());
    bytes.splice(..words.len() * 4, words.into_iter().flat_map(u32::to_le_bytes));
    fs::write(&bundle, bytes).unwrap();
    // A file that this process wrote could not be run while another test's fork still held it open.
    tool("llvm-objcopy-22").args(["--update-section", &section]).arg(program).arg(&copy).run().success();
    copy
}

/// The names of the program's cases that went wrong.
#[track_caller]
fn wrong_cases(model: &Model, program: &Path, mutation: Option<Mutation>) -> Vec<String> {
    wrong_cases_of(|program| model.command(program), program, mutation)
}

#[track_caller]
fn wrong_cases_of(command: impl Fn(&Path) -> Command, program: &Path, mutation: Option<Mutation>) -> Vec<String> {
    let folder = scratch();
    let program = mutation.map_or(program.to_owned(), |mutation| mutant(program, mutation, folder.path()));
    // Without the second, the runtime gives coarse-grained memory for fine-grained where peers are joined by PCIe.
    let settings = [("NCCL_SOCKET_IFNAME", "lo"), ("HSA_FORCE_FINE_GRAIN_PCIE", "1")];
    let outcome = command(&program).envs(settings).run().success();
    assert!(outcome.stdout.lines().count() >= 2, "no cases ran: {outcome}");
    outcome.stdout.lines().filter(|line| !line.ends_with(": right")).map(|line| line.replace(": wrong", "")).collect()
}

const NONE: [&str; 0] = [];
const ALL_MESSAGES: [&str; 7] = ["blocks", "host", "uncached", "fine push", "fine pull", "coarse push", "coarse pull"];

fn litmus() -> PathBuf {
    own_program("litmus", "gfx942,gfx1100")
}

#[test]
fn litmus_kernels_on_gfx942() {
    let wrong = |mutation| wrong_cases(&Model::new().gpus(2), &litmus(), mutation);
    assert_eq!(wrong(None), NONE);
    // The L2 cache holds neither the host's memory nor uncached memory.
    assert_eq!(wrong(Some(without_write_backs)), ["blocks", "fine push", "fine pull", "coarse push", "coarse pull"]);
    assert_eq!(wrong(Some(without_invalidations)), ALL_MESSAGES);
    assert_eq!(wrong(Some(without_waits_after_write_backs)), ALL_MESSAGES);
    assert_eq!(wrong(Some(with_fences_of_device_scope)), ["fine push", "fine pull", "coarse push", "coarse pull"]);
}

#[test]
fn without_caches_no_fence_is_missed() {
    let model = Model::new().gpus(2).set("SYMLANE_TEST_AMD_CACHES", 0);
    for mutation in [without_write_backs, without_invalidations, without_waits_after_write_backs] {
        assert_eq!(wrong_cases(&model, &litmus(), Some(mutation)), NONE);
    }
}

#[test]
fn litmus_kernels_on_gfx1100() {
    let model = Model::new().gpus(2).target("gfx1100").coarse_scope("system");
    let wrong = |mutation| wrong_cases(&model, &litmus(), mutation);
    assert_eq!(wrong(None), NONE);
    assert_eq!(wrong(Some(without_invalidations)), ALL_MESSAGES);
    assert_eq!(wrong(Some(without_waits_for_stores)), ALL_MESSAGES);
}

#[test]
fn coarse_grained_memory_can_be_only_device_wide() {
    let two = Model::new().gpus(2);
    let radeon = two.clone().target("gfx1100");
    assert_eq!(wrong_cases(&radeon, &litmus(), None), ["coarse push", "coarse pull", "coarse adds"]);
    assert_eq!(wrong_cases(&two.coarse_scope("device"), &litmus(), None), ["coarse adds"]);
}

/// Whether a put needs a release's write-back depends on the kind of memory that a window is. The barrier always does.
#[test]
fn the_device_apis_own_fences() {
    let (model, program) = (Model::new().gpus(2), own_program("primitives", "gfx942"));
    let threads = |program: &Path| {
        let mut command = model.command(program);
        command.arg("threads");
        command
    };
    let processes = |program: &Path| {
        let mut command = ranks(2, program);
        command.envs(model.env());
        command
    };
    let barrier = "barrier".to_owned();
    for command in [&threads as &dyn Fn(&Path) -> Command, &processes] {
        let wrong = |mutation| wrong_cases_of(command, &program, mutation);
        assert_eq!(wrong(None), NONE);
        assert_eq!(wrong(Some(without_invalidations)), ["barrier", "put"]);
        assert!(wrong(Some(without_write_backs)).contains(&barrier));
    }
    assert!(wrong_cases_of(threads, &program, Some(without_waits_after_write_backs)).contains(&barrier));
}
