//! The CPU platform: its device language, its runtime, its reports, and the translation of GPU syntax.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

const WARNINGS: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

fn program(name: &str) -> Program {
    Program::new(format!("tests/cpu_platform/{name}"))
}

fn for_cpu(name: &str) -> Command {
    Command::new(program(name).flags(WARNINGS).build())
}

fn scheduler(case: &str) -> Command {
    let mut command = for_cpu("scheduler.hip");
    command.arg(case);
    command
}

fn debuggable_cuda_program() -> PathBuf {
    program("syntax.cu").flags(WARNINGS).flags(["-g", "-O0"]).build()
}

#[test]
fn the_device_language_works_at_both_wave_sizes_in_any_order() {
    for wave in [32, 64] {
        let language = program("language.hip").flags(WARNINGS).wave(wave).build();
        Command::new(&language).run().success().says("PASSED");
        for seed in 1..=5 {
            Command::new(&language).env("SYMLANE_CHAOS", seed.to_string()).run().success().says("PASSED");
        }
    }
}

#[test]
fn streams_events_graphs_and_memory_behave_as_on_a_gpu() {
    for_cpu("runtime.hip").run().success().says("PASSED");
}

#[test]
fn kernels_are_launched_by_address_and_cooperatively() {
    for_cpu("cooperative.cu").run().success().says("a grid can synchronise only after hipLaunchCooperativeKernel");
}

#[test]
fn small_floats_round_exactly() {
    for_cpu("floats.hip").run().success().says("PASSED");
}

#[test]
fn eight_ranks_of_sixteen_blocks_of_512_threads_make_progress_together() {
    scheduler("ranks").run().success().says("PASSED");
}

#[test]
fn as_many_blocks_as_promised_are_resident() {
    scheduler("resident").run().success().says("PASSED");
}

#[test]
fn huge_grids_and_thousands_of_launches_finish() {
    scheduler("much").run().success().says("PASSED");
}

#[test]
fn a_lane_that_polls_without_switching_loses_its_time_slice() {
    scheduler("poll").run().success().says("PASSED");
}

#[test]
fn reading_the_clock_ends_a_lanes_time_slice() {
    scheduler("clock").run().success().says("PASSED");
}

#[test]
fn atomics_that_change_nothing_put_a_block_to_sleep_only_when_it_polls() {
    scheduler("sleep").run().success().says("PASSED");
}

#[test]
fn chaos_shuffles_lanes_and_blocks() {
    scheduler("order").run().success().says("lanes in order, blocks in order");
    scheduler("order").env("SYMLANE_CHAOS", "1").run().success().says("lanes shuffled, blocks shuffled");
    scheduler("order").env("SYMLANE_CHAOS", "often").run().failure().says("SYMLANE_CHAOS is \"often\"");
}

#[test]
fn a_deadlocked_block_says_where_each_thread_is() {
    let outcome = scheduler("deadlock").run().success();
    outcome
        .says("the host was told: kernel splitBarrier, block [0, 0, 0] is deadlocked")
        .says("threads 0-7: in a warp operation with mask 0xffff")
        .says("threads 8-63: at __syncthreads");
}

#[test]
fn a_failed_thread_is_named_and_ends_its_whole_grid() {
    scheduler("trap").run().success().says("block [1, 0, 0], thread [3, 0, 0]: it called __trap()");
    scheduler("mask").run().success().says("lane 8 of a wave of 32 is missing from the mask 0xff");
    scheduler("child").run().success().says("kernel launchAChild, block [0, 0, 0], thread [0, 0, 0]: it launched a");
}

#[test]
fn a_crash_names_the_kernel_and_the_cause() {
    let outcome = scheduler("address").run().failure();
    outcome.says("kernel storeTo, block [0, 0, 0], thread [0, 0, 0]: illegal memory access at 0x40");
    scheduler("overflow").run().failure().says("overflowed its stack of 128 KiB; hipDeviceSetLimit");
    scheduler("large-stack").run().success().says("PASSED");
}

#[test]
fn a_refused_launch_names_the_limit() {
    let outcome = scheduler("misuse").run().success();
    outcome
        .says("cannot launch splitBarrier: a block has 1 to 1024 threads, not [32, 33, 1]")
        .says("blocks, not [0, 1, 1]")
        .says("at most 232448 bytes of shared memory")
        .says("is not a live stream");
}

#[test]
fn a_program_sees_as_many_devices_as_asked_for() {
    let devices = program("devices.hip").flags(WARNINGS).build();
    Command::new(&devices).run().success().says("1 devices");
    Command::new(&devices).env("SYMLANE_DEVICES", " 3 ").run().success().says("3 devices");
    Command::new(&devices).env("SYMLANE_DEVICES", "0").run().failure().says("from 1 to 64");
}

#[test]
fn an_ordinary_cuda_program_runs_as_it_is() {
    Command::new(debuggable_cuda_program()).run().success().says("PASSED");
}

#[test]
fn a_kernel_in_a_library_with_hidden_symbols_knows_its_thread() {
    let folder = scratch();
    let kernel = "__attribute__((visibility(\"default\"))) __global__ void last(unsigned* to)";
    fs::write(folder.path().join("kernel.cu"), format!("{kernel} {{ atomicMax(to, threadIdx.x + blockIdx.x); }}"))
        .unwrap();
    let main = "int main() { static unsigned most; last<<<3, 8>>>(&most); cudaDeviceSynchronize(); return most != 9; }";
    fs::write(folder.path().join("main.cu"), format!("{kernel};\n{main}")).unwrap();
    for arguments in ["-fPIC -shared -fvisibility=hidden kernel.cu -o kernel.so", "main.cu ./kernel.so -o main"] {
        symlane().current_dir(&folder).args(["cc", "--platform", "cpu"]).args(arguments.split(' ')).run().success();
    }
    Command::new(folder.path().join("main")).current_dir(&folder).run().success();
}

#[test]
fn a_conversion_that_would_run_after_the_launch_is_refused() {
    let folder = scratch();
    let lines = [
        "#include <cuda_fp16.h>",
        "struct Owner { int* memory; ~Owner() { cudaFree(memory); } operator int*() const { return memory; } };",
        "struct Step { const int* now; operator int() const { return *now; } };",
        "struct Read { int value; Read(const int* from) : value(*from) {} };",
        "template <typename T> struct Span { T* data; }; struct Row : Span<int> {};",
        "template <typename T> __global__ void store(int* to, T value) { *to = value; }",
        "template <typename T> __global__ void use(Span<T>, T*, const T*, size_t, Read, __half) {}",
        "void launch(const Owner& owner) { store<<<1, 1>>>(owner, 3); }",
        "void launch(int* p, Step step) { use<<<1, 1>>>(Row(), p, p, step, Read(p), __half()); }",
        "void launch(int* p) { use<<<1, 1>>>(Row(), p, p, 1, p, 1.0f); }",
        "void fine(int* p, Step step) { use<<<1, 1>>>(Row(), p, p, 1, Read(p), 1.0f); store<<<1, 1>>>(p, step); }",
    ];
    fs::write(folder.path().join("late.cu"), lines.join("\n")).unwrap();
    let outcome = symlane().current_dir(&folder).args(["cc", "--platform", "cpu", "-c", "late.cu"]).run().failure();
    assert_eq!(outcome.stderr.matches("error").count(), 3, "{outcome}");
    outcome.says("late.cu:8:").says("late.cu:9:").says("late.cu:10:").says("cast it to the parameter's type");
}

/// Saturates, or says that it cannot, by the compiler.
fn cast_and_skip_device_code(compiler: &OsStr) -> Outcome {
    let folder = scratch();
    let lines = [
        "__global__ void cast(int* to, float value) { *to = int(value); }",
        "#ifdef __CUDA_ARCH__",
        "#endif",
        "int main(int count, char**) { static int got; got = int(count * 1e20f); puts(\"host\"); fflush(stdout);",
        "  cast<<<1, 1>>>(&got, 1e20f); return cudaDeviceSynchronize() != cudaSuccess || got != 2147483647; }",
    ];
    fs::write(folder.path().join("cast.cu"), lines.join("\n")).unwrap();
    let outcome = symlane().current_dir(&folder).env("CXX", compiler).args(["run", "--platform=cpu", "cast.cu"]).run();
    outcome.says("cast.cu:2: warning: __CUDA_ARCH__ is never defined").says("host")
}

#[test]
fn what_differs_from_a_gpu_is_reported() {
    let outcome = cast_and_skip_device_code("c++".as_ref());
    if !outcome.status.success() {
        outcome.says("cast.cu:1 casts a float that is out of the integer's range");
    }
}

#[test]
fn compiler_messages_point_at_the_users_lines() {
    let folder = scratch();
    let lines = [
        "__global__ void kernel(int* data) { extern __shared__",
        "  int staged[]; *data = staged[0]; }",
        "int main() {",
        "  kernel",
        "    <<<1,",
        "       1>>>(nullptr);",
        "  misspelt<<<1, 1>>>();",
        "  return undeclared;",
        "}",
    ];
    fs::write(folder.path().join("wrong.cu"), lines.join("\n")).unwrap();
    let outcome = symlane().current_dir(&folder).args(["cc", "--platform", "cpu", "wrong.cu", "-o", "wrong"]).run();
    outcome.failure().says("wrong.cu:7:").says("wrong.cu:8:").never_says("wrong.cu:6:").never_says(".ii:");
}

#[cfg(feature = "toolchain-tests")]
mod with_toolchains {
    use super::*;

    #[test]
    fn gdb_stops_in_a_kernel() {
        let source = fs::read_to_string(repo("tests/cpu_platform/syntax.cu")).unwrap();
        let line = 1 + source.lines().position(|line| line.contains("A debugger stops here")).unwrap();
        let mut gdb = tool("gdb");
        gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", &format!("break syntax.cu:{line}")]);
        for command in ["run", "print total", "print blockDim", "backtrace", "kill"] {
            gdb.args(["-ex", command]);
        }
        let outcome = gdb.arg(debuggable_cuda_program()).run().success();
        outcome.says("A debugger stops here").says("$1 = 2").says("$2 = {x = 1, y = 1, z = 1}").never_says("corrupt");
    }

    #[test]
    fn valgrind_follows_the_switches() {
        let mut valgrind = tool("valgrind");
        valgrind.args(["--error-exitcode=1", "--fair-sched=yes"]).arg(debuggable_cuda_program());
        valgrind.run().success().says("PASSED").never_says("switching stacks");
    }

    #[test]
    fn clang_builds_the_same_programs() {
        let folder = scratch();
        for name in ["language.hip", "syntax.cu"] {
            let (source, output) = (repo("tests/cpu_platform").join(name), folder.path().join("program"));
            let mut cc = symlane();
            cc.env("CXX", tool("clang++-22").get_program()).args(["cc", "--platform", "cpu"]).args(WARNINGS);
            cc.arg(source).arg("-o").arg(&output).run().success();
            Command::new(&output).run().success().says("PASSED");
        }
    }

    #[test]
    fn under_clang_casts_saturate() {
        cast_and_skip_device_code(tool("clang++-22").get_program()).success();
    }

    #[test]
    fn gpu_programs_send_their_device_calls_through_the_redirection() {
        for platform in [Platform::Cuda, Platform::Hip] {
            let target = if platform == Platform::Cuda { "-arch=sm_90" } else { "--offload-arch=gfx1201" };
            let devices = program("devices.hip").platform(platform).flag(target).build();
            Command::new(devices).env("SYMLANE_DEVICES", "some").run().failure().says("from 1 to 64");
        }
    }

    #[test]
    fn the_same_header_names_compile_for_both_gpus() {
        for name in ["language.hip", "runtime.hip", "floats.hip"] {
            program(name).platform(Platform::Cuda).flags(["-c", "-arch=sm_90"]).build();
            program(name).platform(Platform::Hip).flags(["-c", "--offload-arch=gfx1201"]).build();
        }
    }
}
