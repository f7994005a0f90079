//! The GPU drivers without a GPU: against the real HIP runtime as far as it goes, and against strict mocks.

#![cfg(feature = "toolchain-tests")]

mod multicast;

mod on_model;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{
    Platform, Program, Run, compiler, cuda_include, hip_include, hip_runtime_dir, include_dir, lib_dir, ranks, repo,
    scratch, symlane, tool,
};

/// Builds the mock under `soname`, and the client that is linked with it.
fn build_client(platform: Platform, soname: &str, vendor_include: &Path) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mock-{}", platform.name()));
    std::fs::create_dir_all(&folder).unwrap();
    let compile = || {
        let mut command = compiler(Platform::Cpu);
        command.current_dir(repo("tests/drivers")).args(["-std=c++17", "-Wall", "-Wextra", "-Werror", "-pthread"]);
        command.arg("-I").arg(include_dir());
        command
            .arg("-isystem")
            .arg(vendor_include)
            .args((platform == Platform::Hip).then_some("-D__HIP_PLATFORM_AMD__"));
        command
    };
    let (library, client) = (folder.join(soname), folder.join("client"));
    let sources = ["memory", "streams", "controls", platform.name()].map(|name| format!("mock/{name}.cpp"));
    let mut command = compile();
    if platform == Platform::Hip {
        command.arg("mock/hsa.cpp").arg("-idirafter").arg(hip_runtime_dir().join("../include"));
    }
    command
        .args(sources)
        .args(["-shared", "-fPIC", &format!("-Wl,-soname,{soname}"), "-o"])
        .arg(&library)
        .run()
        .success();
    let mut command = compile();
    command.arg("client.cpp").arg(&library).arg("-L").arg(lib_dir()).arg("-lsymlane");
    command
        .arg(format!("-Wl,-rpath,{}:{}", folder.display(), lib_dir().display()))
        .arg("-o")
        .arg(&client)
        .run()
        .success();
    client
}

pub static HIP_CLIENT: LazyLock<PathBuf> =
    LazyLock::new(|| build_client(Platform::Hip, "libamdhip64.so.7", &hip_include()));

static CUDA_CLIENT: LazyLock<PathBuf> = LazyLock::new(|| build_client(Platform::Cuda, "libcuda.so.1", &cuda_include()));

fn threads(client: &Path) -> Command {
    let mut command = Command::new(client);
    command.arg("threads");
    command
}

#[test]
fn hip_follows_the_rules_of_each_release() {
    for (version, small_bar) in [("700", "0"), ("701", "1"), ("713", "1"), ("714", "0"), ("715", "0")] {
        let settings = [("MOCK_VERSION", version), ("MOCK_SMALL_BAR", small_bar)];
        let expected = "teams of 4, no multicast, uncached flags: PASSED";
        threads(&HIP_CLIENT).envs(settings).run().success().says(expected);
        ranks(4, &*HIP_CLIENT).arg("process").envs(settings).run().success().says(expected);
    }
}

#[test]
fn a_hip_that_cannot_share_memory_is_refused_by_its_version() {
    let refusal = "version 6.1 cannot share memory between ranks; install ROCm 6.2 or later";
    threads(&HIP_CLIENT).env("MOCK_VERSION", "601").run().failure().says(refusal);
    let mut doctor = symlane();
    doctor.args(["doctor", "--platform", "hip"]).env("MOCK_VERSION", "601").env("SYMLANE_HIPCC", "/nonexistent");
    let findings = doctor.env("LD_LIBRARY_PATH", HIP_CLIENT.parent().unwrap()).run().failure().stdout;
    assert!(findings.split_whitespace().collect::<Vec<_>>().join(" ").contains(refusal), "{findings}");
}

#[test]
fn an_amd_gpu_without_fine_grained_memory_is_used_with_a_warning() {
    let outcome = threads(&HIP_CLIENT).env("MOCK_COARSE", "1").run().success();
    outcome.says(", cached flags: PASSED").says("only coarse-grained memory for windows");
}

#[test]
fn gpus_that_lose_each_others_adds_are_refused() {
    let outcome = threads(&HIP_CLIENT).env("MOCK_LOSE_ADDS", "1").run().failure();
    outcome.says("2044 of 2048 adds").says("NCCL_LSA_TEAM_SIZE=1").never_says("broken rule");
}

#[test]
fn hip_devices_that_cannot_reach_each_other_form_separate_teams() {
    threads(&HIP_CLIENT).env("MOCK_ISLAND", "2").run().success().says("teams of 2, no multicast");
}

#[test]
fn multicast_is_set_up_and_taken_down_in_the_documented_order() {
    threads(&CUDA_CLIENT).run().success().says("teams of 4, multicast");
}

#[test]
fn collectives_on_copy_engines_launch_no_kernel() {
    Command::new(&*CUDA_CLIENT).arg("engines").run().success();
}

#[test]
fn without_peer_atomics_the_owner_adds_to_its_signals() {
    for client in [&HIP_CLIENT, &CUDA_CLIENT] {
        threads(client).run().success().says("added by kernels");
        threads(client).env("MOCK_PEER_ATOMICS", "0").run().success().says("added by proxies").says("teams of 4");
    }
}

/// Runs some tests of this same program again, on the mock beside `client`.
fn passes_on_mock(platform: Platform, client: &Path, settings: &[(&str, &str)]) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--include-ignored", "host::rust_streams::without_kernels"]);
    command.env("SYMLANE_TEST_PLATFORM", platform.name()).env("LD_LIBRARY_PATH", client.parent().unwrap());
    command.envs(settings.iter().copied()).run().success().says("a_transfer_may_cross_pieces ... ok");
}

#[test]
fn the_rust_api_follows_hips_rules() {
    passes_on_mock(Platform::Hip, &HIP_CLIENT, &[]);
    passes_on_mock(Platform::Hip, &HIP_CLIENT, &[("MOCK_LATE_READS", "1")]);
}

#[test]
fn the_rust_api_follows_cudas_rules() {
    passes_on_mock(Platform::Cuda, &CUDA_CLIENT, &[]);
}

/// `scripts/gpu-conformance` runs them.
#[test]
fn the_cases_on_windows_over_pieces_compile() {
    let cases = Program::new("tests/drivers/pieces.hip").flags(["-Werror", "-c"]);
    cases.clone().platform(Platform::Cuda).flags(["-arch=sm_90", "--Ofast-compile=max"]).build();
    cases.platform(Platform::Hip).flags(["--offload-arch=gfx942", "-O1", "-Wall", "-Wextra"]).build();
}

#[test]
fn new_streams_get_their_first_work_one_at_a_time() {
    let folder = scratch();
    let program = folder.path().join("wrapped");
    let mut command = compiler(Platform::Cpu);
    command
        .args(["-x", "c", "-Wall", "-Werror", "-pthread", "-isystem"])
        .arg(cuda_include())
        .arg("-I")
        .arg(include_dir());
    command.arg(repo("tests/drivers/new_streams.c")).arg("-o").arg(&program).run().success();
    Command::new(program).run().success().says("PASSED");
}

#[test]
fn the_real_hip_runtime_opens_and_has_every_call() {
    for (library, table, fewest) in [("libamdhip64.so", "hip", 40), ("libhsa-runtime64.so", "hsa", 15)] {
        let symbols = tool("nm").arg("-D").arg(hip_runtime_dir().join(library)).run().success().stdout;
        let table = std::fs::read_to_string(repo(format!("sys/src/{table}.rs"))).unwrap();
        let calls: Vec<_> = table.split("get(b\"").skip(1).filter_map(|rest| rest.split('\\').next()).collect();
        assert!(calls.len() > fewest, "{calls:?}");
        calls.iter().for_each(|call| assert!(symbols.contains(&format!(" T {call}@")), "{library} has no {call}"));
    }

    // With every GPU hidden, the runtime itself must be what says no.
    let sample = Program::new("samples/all_reduce.hip").platform(Platform::Hip).flag("--offload-arch=gfx942").build();
    let outcome = Command::new(sample).env("HIP_VISIBLE_DEVICES", "-1").run().failure();
    outcome.says("HIP is not usable: hipGetDeviceCount gave hipErrorNoDevice");
}
