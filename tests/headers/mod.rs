//! Every public header compiles without a warning: alone, twice over, and from two linked units.

#[cfg(feature = "toolchain-tests")]
mod stock;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, iter};

use crate::support::{Platform, Run, compiler, files_under, include_dir, repo, scratch};

/// The paths that programs written for NCCL and RCCL include.
const PROMISED: &str = "nccl.h nccl_net.h rccl/rccl.h nccl_device.h";
const PROMISED_IN_NCCL_DEVICE: &str = "core.h comm.h host.h coop.h ptr.h utility.h lsa_barrier.h barrier.h ll_a2a.h \
    reduce_copy.h gin.h gin_barrier.h net_device.h hip_compat.h rccl_ptr.h gin/gin_device_api.h \
    gin/gin_device_common.h gin/gin_device_host_common.h gin/proxy/gin_proxy.h \
    gin/proxy/gin_proxy_device_host_common.h gin/gdaki/gin_gdaki.h gin/gdaki/gin_gdaki_device_host_common.h";

/// The second round of checks differs from the first in every way that it can.
const CPP20: [&str; 3] = ["-std=c++20", "-D__HIP_NO_HALF_OPERATORS__", "-DSYMLANE_CHECKED"];

fn public_headers() -> Vec<String> {
    let names = files_under(include_dir()).into_iter().map(|file| file.strip_prefix(include_dir()).unwrap().to_owned());
    let is_public = |name: &Path| !name.starts_with("symlane") || name.components().count() == 2;
    names.filter(|name| is_public(name)).map(|name| name.display().to_string()).collect()
}

fn twice(header: &str) -> String {
    format!("#include <{header}>\n").repeat(2)
}

/// The headers that must each get a compiler run of their own.
///
/// A run takes seconds, and many headers expand to the same text, or to the start of another's. The compiler reads from
/// the top, so it accepts such a header whenever it accepts the longer one.
static DISTINCT_HEADERS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let folder = scratch();
    let expand = |header: String| {
        let unit = folder.path().join("unit.cpp");
        fs::write(&unit, twice(&header)).unwrap();
        let text = host(compiler(Platform::Cpu)).args(["-std=c++17", "-E", "-P"]).arg(unit).run().success().stdout;
        (text.replace([' ', '\n'], ""), header)
    };
    let mut expanded: Vec<_> = public_headers().into_iter().map(expand).collect();
    // In descending order, a text comes right after one that starts with it.
    expanded.sort_by(|one, other| other.cmp(one));
    expanded.dedup_by(|(text, _), (kept, _)| kept.starts_with(&*text));
    expanded.into_iter().map(|(_, header)| header).collect()
});

fn strict(mut command: Command, flags: &str) -> Command {
    command.args(flags.split(' ')).arg("-I").arg(include_dir());
    command
}

fn host(command: Command) -> Command {
    strict(command, "-DSYMLANE_PLATFORM_CPU -Wall -Wextra -Wpedantic -Wshadow -Werror -pthread")
}

/// `language` holds the flags that make `compiler` check one unit as cheaply as it can.
fn each_alone(compiler: impl Fn() -> Command, language: &str) {
    let folder = scratch();
    for header in DISTINCT_HEADERS.iter() {
        let unit = folder.path().join(header.replace('/', "-") + ".cpp");
        fs::write(&unit, twice(header)).unwrap();
        let mut command = compiler();
        command.current_dir(&folder).arg("-std=c++17").args(language.split(' ')).arg(unit);
        command.run().success().never_says("warning");
    }
}

/// Builds a shared library from two units that each include every header and use the API in a kernel.
fn two_units(compiler: impl Fn() -> Command, flags: &[&str], language: &str, link: &[&str]) {
    let folder = scratch();
    let (forwards, kernel) = (public_headers(), fs::read_to_string(repo("tests/headers/kernel.hip")).unwrap());
    let backwards = forwards.iter().rev().cloned().collect();
    for (name, headers) in [("first", forwards), ("second", backwards)] {
        let text = headers.iter().map(|header| twice(header)).chain(iter::once(kernel.replace("useTheApi", name)));
        fs::write(folder.path().join(format!("{name}.cpp")), text.collect::<String>()).unwrap();
    }
    let step = |arguments: &[&str]| {
        compiler().current_dir(&folder).args(flags).args(arguments).run().success().never_says("warning");
    };
    step(&["-fPIC", "-x", language, "-c", "first.cpp", "second.cpp"]);
    step(&[&["-shared", "first.o", "second.o", "-o", "both.so"], link].concat());
    #[cfg(feature = "toolchain-tests")]
    crate::machine_code::assert_write_backs_are_awaited(&folder.path().join("both.so"));
}

fn nccl_h_is_c(command: Command, flags: &[&str]) {
    let mut command = strict(command, "-x c -std=c99 -Wall -Wextra -Wstrict-prototypes -Werror -fsyntax-only");
    command.args(flags).arg(repo("tests/headers/initialisers.c")).run().success();
}

#[test]
fn the_promised_headers_exist() {
    let in_nccl_device = PROMISED_IN_NCCL_DEVICE.split_whitespace().map(|name| format!("nccl_device/{name}"));
    let (promised, present) = (PROMISED.split(' ').map(String::from).chain(in_nccl_device), public_headers());
    assert_eq!(promised.filter(|name| !present.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

/// rccl-tests does so when it is built without the device API.
#[test]
fn a_program_with_only_nccl_h_may_declare_the_device_communicators_calls() {
    let folder = scratch();
    let own = "#include <nccl.h>\nstruct ncclDevComm;\nextern \"C\" int ncclDevCommCreate(ncclComm_t, ncclDevComm*);\n";
    fs::write(folder.path().join("own.cc"), own).unwrap();
    host(compiler(Platform::Cpu)).current_dir(&folder).args(["-fsyntax-only", "own.cc"]).run().success();
}

#[test]
fn under_the_default_compiler() {
    each_alone(|| host(compiler(Platform::Cpu)), "-fsyntax-only");
    two_units(|| host(compiler(Platform::Cpu)), &CPP20, "c++", &[]);
    nccl_h_is_c(compiler(Platform::Cpu), &["-DSYMLANE_PLATFORM_CPU", "-Wpedantic"]);
}

#[cfg(feature = "toolchain-tests")]
mod toolchains {
    use super::*;
    use crate::support::{cuda_include, hip_include, hip_runtime_dir, tool};

    #[test]
    fn under_clang() {
        each_alone(|| host(tool("clang++")), "-fsyntax-only");
        two_units(|| host(tool("clang++")), &CPP20, "c++", &[]);
    }

    #[test]
    fn under_clang_for_hip() {
        let hip = || strict(compiler(Platform::Hip), "--offload-arch=gfx942 -Wall -Wextra -Werror");
        each_alone(hip, "-x hip -fsyntax-only");
        let runtime = format!("-L{}", hip_runtime_dir().display());
        let link = ["--hip-link", &runtime, "-Wno-unused-command-line-argument"];
        two_units(hip, &[&CPP20[..], &["-fgpu-rdc", "-O1"]].concat(), "hip", &link);
    }

    #[test]
    fn under_nvcc_without_extended_lambdas() {
        let flags =
            "-arch=sm_90 -Werror=all-warnings --forward-unknown-to-host-compiler -Xcompiler=-Wall,-Wextra,-Werror";
        let nvcc = || strict(compiler(Platform::Cuda), flags);
        each_alone(nvcc, "-x cu --ptx");
        two_units(nvcc, &[&CPP20[..], &["-rdc=true"]].concat(), "cu", &[]);
    }

    /// The default of NVIDIA's Makefiles before CUDA 13.
    #[test]
    fn as_cpp14_for_the_gpus() {
        let folder = scratch();
        let unit = folder.path().join("unit.cpp");
        let nvcc = "-arch=sm_90 -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror -x cu -c";
        // CUDA 13's own cooperative groups and atomics refuse C++14 without this macro.
        let lenient = format!("{nvcc} -DCCCL_IGNORE_DEPRECATED_CPP_DIALECT");
        for (platform, flags, left_out) in [
            (Platform::Hip, "--offload-arch=gfx942 -Wall -Wextra -Werror -x hip -fsyntax-only", &[][..]),
            (Platform::Cuda, &lenient, &[]),
            (Platform::Cuda, nvcc, &["cooperative_groups", "cuda/"]),
        ] {
            let mut headers = public_headers();
            headers.retain(|header| !left_out.iter().any(|part| header.contains(part)));
            let includes: String = headers.iter().map(|header| twice(header)).collect();
            fs::write(&unit, includes + &fs::read_to_string(repo("tests/headers/kernel.hip")).unwrap()).unwrap();
            strict(compiler(platform), flags).current_dir(&folder).arg("-std=c++14").arg(&unit).run().success();
        }
    }

    /// The host files of a GPU program often go through a plain compiler.
    #[test]
    fn under_a_host_compiler_with_a_vendors_headers() {
        let vendors = [(hip_include(), "-D__HIP_PLATFORM_AMD__"), (cuda_include(), "-DSYMLANE_PLATFORM_CUDA")];
        for (include, define) in vendors {
            let vendor = [define, &format!("-isystem{}", include.display())];
            nccl_h_is_c(compiler(Platform::Cpu), &vendor);
            let mut cpp = strict(compiler(Platform::Cpu), "-x c++ -std=c++17 -Wall -Wextra -Werror -fsyntax-only");
            cpp.args(vendor)
                .args(["-include", "nccl_device.h"])
                .arg(repo("tests/headers/initialisers.c"))
                .run()
                .success();
        }
    }
}
