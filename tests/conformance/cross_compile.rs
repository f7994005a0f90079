//! The suite compiles for every GPU target, and its portable part against stock NCCL.

use std::fs;
use std::path::{Path, PathBuf};

use super::case_sources;
use crate::support::{Platform, Program, Run, compiler, include_dir, scratch, stock_nccl};

const OTHER_AMD_TARGETS: &str = "gfx803 gfx900 gfx906 gfx908 gfx90c gfx1010 gfx1011 gfx1012 gfx1031 gfx1032 gfx1033 \
    gfx1034 gfx1035 gfx1036 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200";

/// All cases as one unit, so that the vendor's headers are read once for each target.
fn whole_suite(target: &str) -> PathBuf {
    let unit = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("conformance_{target}.hip"));
    let lines: String = case_sources("").iter().map(|file| format!("#include \"{}\"\n", file.display())).collect();
    fs::write(&unit, lines).expect("the unit");
    unit
}

fn for_amd(source: impl AsRef<Path>) -> Program {
    Program::new(source).platform(Platform::Hip).flags(["-O1", "-Wall", "-Wextra", "-Werror", "-c"])
}

macro_rules! whole_suite_for {
    ($compile:ident: $($target:ident)*) => {$(
        #[test]
        fn $target() {
            $compile(stringify!($target));
        }
    )*};
}

whole_suite_for!(compile_for_amd: gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201);
whole_suite_for!(compile_quickly_for_nvidia: sm_80 sm_100);

/// The host's half is the same for all targets, so only gfx942 compiles it. That one also has fp8 types of its own.
fn compile_for_amd(target: &str) {
    let flag = if target == "gfx942" { "-DCONFORMANCE_FNUZ" } else { "--cuda-device-only" };
    for_amd(whole_suite(target)).flag(format!("--offload-arch={target}")).flag(flag).build();
}

/// As on a GPU machine: file by file and fully optimised.
#[test]
fn sm_90() {
    for source in case_sources("") {
        Program::new(source).platform(Platform::Cuda).flags(["-arch=sm_90", "-Werror", "-c"]).build();
    }
}

/// Down to machine code, but with few of the optimisations, which take most of the time and differ little from sm_90's.
fn compile_quickly_for_nvidia(target: &str) {
    let flags = [&format!("-arch={target}"), "-Werror", "-cubin", "--Ofast-compile=max"];
    Program::new(whole_suite(target)).platform(Platform::Cuda).flags(flags).build();
}

#[test]
fn a_small_unit_for_the_other_amd_targets() {
    let targets = OTHER_AMD_TARGETS.split_whitespace().map(|target| format!("--offload-arch={target}"));
    let unit = for_amd("tests/conformance/small_unit.hip").flag("--cuda-device-only");
    unit.clone().flags(targets).build();
    // The compiler knows this target, but the device bitcode that CI has is older, so it stops at assembly.
    unit.flags(["--offload-arch=gfx1250", "-nogpulib", "-S", "-Wno-unused-command-line-argument"]).build();
}

/// Our folder comes second, and supplies only the HIP names.
#[test]
fn the_portable_part_against_stock_nccl() {
    let folder = scratch();
    let mut nvcc = compiler(Platform::Cuda);
    nvcc.args(["-std=c++17", "--extended-lambda", "-arch=sm_90", "-DCONFORMANCE_STOCK", "-fdevice-syntax-only"]);
    nvcc.arg("-I").arg(stock_nccl().join("include")).arg("-I").arg(include_dir());
    nvcc.args(["-x", "cu", "-c"])
        .arg(whole_suite("stock"))
        .arg("-o")
        .arg(folder.path().join("stock.o"))
        .run()
        .success();
}
