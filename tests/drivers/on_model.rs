//! The HIP driver under the real runtimes, on model GPUs.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::amd_model::Model;
use crate::support::{Platform, Program, Run, ranks};

fn for_gfx942(source: &str) -> Program {
    Program::new(source).platform(Platform::Hip).flags(["--offload-arch=gfx942", "-Wall", "-Wextra", "-Werror"])
}

static CASES: LazyLock<PathBuf> = LazyLock::new(|| for_gfx942("tests/drivers/amd.hip").build());

const OVER_TCP: &[(&str, &str)] = &[("NCCL_LSA_TEAM_SIZE", "1"), ("SYMLANE_NET", "tcp")];

fn two_gpus() -> Model {
    Model::new().gpus(2).units(1)
}

fn on_both_runtimes() -> [Model; 2] {
    [two_gpus(), two_gpus().hip_6_4()]
}

fn passes(model: &Model, case: &str, settings: &[(&str, &str)]) {
    model.command(&CASES).arg(case).envs(settings.iter().copied()).run().success().says("PASSED");
}

#[test]
fn a_program_may_copy_to_the_window_of_another_thread() {
    on_both_runtimes().iter().for_each(|model| passes(model, "peer-pointer", &[]));
}

#[test]
fn memory_may_be_freed_before_the_runtime_has_retired_its_copies() {
    // With these, a use after free crashes.
    let spoil = [("MALLOC_PERTURB_", "165"), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")];
    on_both_runtimes().iter().for_each(|model| passes(model, "unretired-copy", &spoil));
}

#[test]
fn windows_between_processes_are_really_freed() {
    for model in on_both_runtimes() {
        ranks(2, model.program(&CASES)).arg("other-processes").envs(model.env()).run().success().says("PASSED");
    }
}

#[test]
fn a_free_that_waits_for_a_kernel_holds_no_other_thread_back() {
    passes(&two_gpus(), "blocked-free", &[]);
}

#[test]
fn set_up_does_not_queue_behind_the_programs_kernels() {
    on_both_runtimes().iter().for_each(|model| passes(model, "urgent-kernels", &[]));
}

#[test]
fn windows_and_signals_work_where_coarse_memory_is_only_device_wide() {
    passes(&two_gpus().coarse_scope("device"), "full-gpus", &[("SYMLANE_GIN_ENGINE_BYTES", "0")]);
}

#[test]
fn a_put_over_tcp_reaches_kernels_that_fill_the_gpu() {
    for model in [two_gpus(), two_gpus().hip_6_4().small_bar()] {
        passes(&model, "full-gpus", OVER_TCP);
    }
}

#[test]
fn a_put_over_tcp_passes_copies_that_hold_every_engine() {
    passes(&two_gpus().hip_6_4(), "full-engines", OVER_TCP);
}

#[test]
fn the_copy_engine_serves_kernels_that_fill_the_gpu() {
    passes(&two_gpus(), "full-gpus", &[("SYMLANE_GIN_ENGINE_BYTES", "1024")]);
}

#[test]
fn a_stopped_kernel_says_why_once_and_in_amds_terms() {
    let outcome = Model::new().command(&for_gfx942("tests/drivers/stop.hip").checked().build()).run().failure();
    let printed = outcome.never_says("sm_90").stderr;
    assert_eq!(printed.matches("symlane: this is no multimem pointer").count(), 1, "{printed}");
}
