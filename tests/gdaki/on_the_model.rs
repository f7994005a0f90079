use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::conformance::{GIN_CASES, Job, checked_wide_suite, suite, with_cases};
use crate::support::{Platform, Program, Run, compiler, files_under, include_dir, repo, scratch};

/// A folder in which the model goes by the names of both libraries.
fn model() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("model-nic");
        let _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        let mut sources = files_under(&repo("tests/gdaki/model"));
        sources.retain(|file| file.extension().is_some_and(|extension| extension == "cpp"));
        let mut build = compiler(Platform::Cpu);
        build.args(["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread"]).args(sources);
        build.arg("-o").arg(folder.join("libibverbs.so.1")).run().success();
        symlink("libibverbs.so.1", folder.join("libmlx5.so.1")).unwrap();
        folder
    });
    &FOLDER
}

fn on_model(job: Job) -> Job {
    job.env("SYMLANE_GIN", "gdaki").env("LD_LIBRARY_PATH", model()).lsa_size(1)
}

fn own_cases() -> Job {
    on_model(Job::new(&with_cases(&["tests/gdaki/cases.hip"]).build()))
}

/// The largest of one figure that the model's pairs report.
fn most(job: &Job, figure: &str) -> u64 {
    let output = job.clone().env("MODEL_NIC_REPORT", "1").pass().stdout;
    output.split_whitespace().filter_map(|word| word.strip_prefix(figure)?.parse().ok()).max().expect("a report")
}

#[test]
fn the_gin_suite_passes() {
    assert!(most(&on_model(suite()).threads(&[2, 3]).cases(GIN_CASES).slow(), "entries=") > 0);
    on_model(checked_wide_suite()).threads(&[4]).lsa_size(2).cases(GIN_CASES).slow().pass();
}

#[test]
fn it_passes_with_a_late_nic_small_messages_and_a_host_thread_at_the_doorbell() {
    let job = on_model(suite()).env("MODEL_NIC_LATE_US", "300").env("MODEL_NIC_LONGEST", "4096");
    job.env("SYMLANE_TEST_FAULTS", "gdaki_doorbell=refused").cases(GIN_CASES).skip("gin.many*").slow().pass();
}

#[test]
fn pairs_join_the_partition_that_is_named() {
    on_model(suite()).env("MODEL_NIC_PARTITION", "2").env("NCCL_IB_PKEY", "2").cases(&["gin.all_to_all"]).slow().pass();
}

#[test]
fn indices_wrap_at_sixteen_bits() {
    assert!(most(&own_cases().cases(&["gdaki.past*"]), "entries=") > 1 << 16);
}

#[test]
fn a_full_queue_holds_producers_back() {
    assert_eq!(most(&own_cases().env("MODEL_NIC_LATE_US", "100").cases(&["gdaki.through*"]), "deepest="), 2);
}

#[test]
fn a_retried_flush_asks_for_one_proof() {
    // Set-up's trial, the get and its proof.
    assert!(most(&own_cases().env("MODEL_NIC_LATE_US", "20000").cases(&["gdaki.retrying*"]), "entries=") < 8);
}

#[test]
fn error_completions_become_the_communicators_error() {
    own_cases().cases(&["gdaki.a_range*"]).pass();
    own_cases().env("MODEL_NIC_FAIL_AT", "7").cases(&["gdaki_fault.*"]).pass();
}

#[test]
fn set_up_finds_a_dead_path_and_a_foreign_nic() {
    let fails_with = |name, value| own_cases().env(name, value).cases(&["gdaki.through*"]).command().run().failure();
    fails_with("MODEL_NIC_FAIL_AT", "0").says("the data path is dead");
    fails_with("MODEL_NIC_FOREIGN", "1").says("is not a ConnectX (mlx5) NIC");
}

#[test]
fn it_compiles_for_the_gpus() {
    let cases = || Program::new("tests/gdaki/cases.hip").flag("-DSYMLANE_GDAKI");
    cases().platform(Platform::Cuda).flags(["-arch=sm_90", "-cubin"]).build();
    let targets = "--offload-arch=gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1201";
    cases().platform(Platform::Hip).flags([targets, "--cuda-device-only", "-O1", "-c"]).build();
}

/// This file sends nvcc 13.0 into an endless loop if a kernel reads the NIC's description by a plain load.
#[test]
fn nvcc_finishes_kernels_that_loop_over_signals() {
    let mut nvcc = compiler(Platform::Cuda);
    nvcc.args(["-x", "cu", "-std=c++17", "-arch=sm_90", "-ptx", "-DSYMLANE_GDAKI", "-I"]).arg(include_dir());
    let folder = scratch();
    nvcc.arg(repo("tests/conformance/cases/gin_signals.hip")).current_dir(&folder);
    nvcc.run().success();
}
