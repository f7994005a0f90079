//! Other people's build systems against a prefix.

use std::fs;
use std::path::Path;
use std::process::Command;

use symlane_headers::Toolchain;

use super::moved_prefix;
use crate::support::{Platform, Run, compiler, cuda_include, ranks, repo, stock_nccl, symlane, tool};

fn make(folder: &Path, nccl_home: &Path, variables: [String; 2]) {
    let project = repo("tests/packaging/nccl_project");
    let mut make = tool("make");
    make.current_dir(folder).arg("-f").arg(project.join("Makefile")).env("VPATH", &project);
    make.env("NCCL_HOME", nccl_home).args(variables).run().success();
}

#[test]
fn an_nccl_makefile_builds_with_nvcc_against_stock_nccl_and_against_us() {
    let (folder, prefix) = moved_prefix();
    let nvcc = Toolchain::find(Platform::Cuda).unwrap().compiler().display().to_string();
    for (home, library) in [(stock_nccl(), "[libnccl.so.2]"), (prefix, "[libsymlane.so.0]")] {
        let build = tempfile::tempdir_in(&folder).unwrap();
        make(build.path(), &home, [format!("NVCC={nvcc}"), format!("CXXFLAGS=-I{}", cuda_include().display())]);
        tool("readelf").arg("-d").arg(build.path().join("ring")).run().success().says(library);
    }
}

#[test]
fn the_same_makefile_builds_for_the_cpu_and_sees_three_devices() {
    let (folder, prefix) = moved_prefix();
    let cpu = prefix.join("lib/symlane/cpu").display().to_string();
    make(folder.path(), &prefix, [format!("CUDA_HOME={cpu}"), format!("CXX={cpu}/bin/nvcc")]);
    symlane().args(["run", "--devices", "3"]).arg(folder.path().join("ring")).run().success().says("received 2 0 1\n");
}

#[test]
fn pkg_config_gives_flags_that_work() {
    let (folder, prefix) = moved_prefix();
    let mut query = tool("pkg-config");
    query.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).args(["--cflags", "--libs", "symlane >= 0.1"]);
    let flags = query.run().success().stdout;
    let program = folder.path().join("program");
    let mut build = compiler(Platform::Cpu);
    build.args(["-x", "c++"]).arg(repo("samples/all_reduce.hip")).args(flags.split_whitespace());
    build.arg("-o").arg(&program).run().success();
    ranks(2, &program).run().success().says("PASSED");
}

#[test]
fn cmake_finds_symlane_and_only_on_request_finds_it_as_rccl() {
    let (folder, prefix) = moved_prefix();
    let build = folder.path().join("build");
    let configure = |definition: String| {
        tool("cmake").arg("-S").arg(repo("tests/packaging/cmake_project")).arg("-B").arg(&build).arg(definition).run()
    };
    configure(format!("-DCMAKE_PREFIX_PATH={}", prefix.display())).success();
    let cache = fs::read_to_string(build.join("CMakeCache.txt")).unwrap();
    assert!(!cache.contains(&format!("rccl_DIR:PATH={}", prefix.display())));

    configure(format!("-Drccl_DIR={}/lib/symlane/rccl", prefix.display())).success();
    tool("cmake").arg("--build").arg(&build).run().success();
    ranks(2, build.join("all_reduce")).run().success().says("PASSED");
    Command::new(build.join("weak")).env_clear().run().success().says("version 23207");
}
