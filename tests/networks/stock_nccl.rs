//! Our `nccl_net.h` and our use of plug-ins, held against the stock library. Its network code runs without a GPU.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::plugins::{among_plugins, build, choices, folder, library_path, one_case};
use crate::conformance::{GIN_CASES, suite};
use crate::support::{Platform, Run, compiler, folder_named_by, include_dir, repo, scratch, stock_nccl, tool};

fn library() -> PathBuf {
    stock_nccl().join("lib/libnccl.so.2")
}

/// What `plugin/stock.c` needs to reach a symbol.
fn reaching(symbol: &str) -> [(&'static str, String); 3] {
    static OFFSETS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        let symbols = tool("nm").args(["--no-sort", "--defined-only"]).arg(library()).run().success().stdout;
        let entry = |line: &str| Some((line.rsplit(' ').next()?.into(), line.split(' ').next()?.into()));
        symbols
            .lines()
            .filter(|line| line.contains("clNet") || line.ends_with(" cudaGetDevice"))
            .filter_map(entry)
            .collect()
    });
    [
        ("STOCK_LIBRARY", library().display().to_string()),
        ("STOCK_OFFSET", OFFSETS[symbol].clone()),
        ("STOCK_GET_DEVICE", OFFSETS["cudaGetDevice"].clone()),
    ]
}

fn compile(name: &str, flag: &str) -> PathBuf {
    let output = folder().join(name);
    let mut cc = tool("cc");
    cc.args(["-Wall", "-Werror", "-fPIC", "-DSYMLANE_PLATFORM_CPU", flag, "-I"]).arg(include_dir());
    cc.arg(repo("tests/networks/plugin/stock.c")).arg("-o").arg(&output).run().success();
    output
}

fn stock_as_a_plugin() -> &'static Path {
    static FILE: LazyLock<PathBuf> = LazyLock::new(|| compile("libnccl-net-stock.so", "-shared"));
    &FILE
}

/// Each struct and enum is written out as the library's debug information has it, and the compiler compares.
#[test]
fn the_header_declares_what_stock_nccl_was_compiled_with() {
    let versions = [("", 6), ("Properties", 6), ("DeviceHandle", 7), ("VDeviceProps", 9), ("CommConfig", 10)];
    let versions = versions.into_iter().chain([("Attr", 11), ("CommAttr", 11)]);
    let structs =
        versions.flat_map(|(kind, first)| (first..=12).map(move |version| format!("ncclNet{kind}_v{version}_t")));
    let names: Vec<String> = structs.chain(["ncclDebugLogLevel", "ncclDebugLogSubSys"].map(String::from)).collect();
    let mut gdb = tool("gdb");
    gdb.args(["-batch", "-nx", "-ex", "set width 0"]);
    gdb.arg(folder_named_by("SYMLANE_TEST_NCCL_WITH_TYPES").join("lib/libnccl.so.2"));
    for name in &names {
        gdb.args(["-ex", &format!("ptype {name}")]);
    }
    let printed = gdb.run().success().stdout;
    let definitions: Vec<_> = printed.split("type = ").skip(1).collect();
    assert_eq!(definitions.len(), names.len(), "{printed}");

    let mut unit = String::from("#include <nccl_net.h>\n#include <type_traits>\n");
    for (name, definition) in names.iter().zip(definitions) {
        let body = definition.split(['{', '}']).nth(1).unwrap();
        if definition.starts_with("enum") {
            writeln!(unit, "enum class Stock_{name} {{{body}}};").unwrap();
            for value in body.split(',').map(|value| value.split('=').next().unwrap().trim()) {
                writeln!(unit, "static_assert(int(Stock_{name}::{value}) == {value});").unwrap();
            }
            continue;
        }
        writeln!(unit, "struct Stock_{name} {{{body}}};\nstatic_assert(sizeof(Stock_{name}) == sizeof({name}));")
            .unwrap();
        for declaration in body.split_terminator(";\n") {
            let field = declaration.split([')', '[']).next().unwrap().rsplit([' ', '*']).next().unwrap();
            writeln!(unit, "static_assert(offsetof(Stock_{name}, {field}) == offsetof({name}, {field}));").unwrap();
            writeln!(
                unit,
                "static_assert(std::is_same_v<decltype(Stock_{name}::{field}), decltype({name}::{field})>);"
            )
            .unwrap();
        }
    }
    assert!(unit.contains("decltype(ncclNet_v12_t::setNetAttr)"));
    let folder = scratch();
    std::fs::write(folder.path().join("unit.cpp"), unit).unwrap();
    let mut check = compiler(Platform::Cpu);
    check.args(["-std=c++17", "-fsyntax-only", "-DSYMLANE_PLATFORM_CPU", "-I"]).arg(include_dir());
    check.arg(folder.path().join("unit.cpp")).run().success();
}

#[test]
fn gin_conforms_over_stock_nccls_own_socket_network() {
    let job = among_plugins(suite()).env("SYMLANE_NET", "plugin").env("NCCL_NET_PLUGIN", stock_as_a_plugin());
    let job = reaching("ncclNetSocket").iter().fold(job, |job, (name, value)| job.env(name, value));
    job.cases(GIN_CASES).pass().says("reaches its peers by plug-in Socket (version 12) on lo");
}

#[test]
fn stock_nccls_adapters_drive_the_strict_plug_in_in_every_version() {
    for version in 6..=12 {
        let (inner, adapter) = (folder().join(format!("version{version}.so")), format!("getNcclNet_v{version}"));
        build(&inner, &[&format!("VERSION={version}")]);
        let job = one_case().env("SYMLANE_NET", "plugin").env("NCCL_NET_PLUGIN", stock_as_a_plugin());
        let settings = reaching(&format!("_Z{}{adapter}Pv", adapter.len()));
        let job = settings.iter().fold(job.env("STOCK_INNER", inner), |job, (name, value)| job.env(name, value));
        job.pass().says("reaches its peers by plug-in Strict (version 12) on strict1");
    }
}

#[test]
fn stock_nccl_makes_the_same_choices() {
    let program = compile("stock-chooser", "-DSTOCK_PROGRAM");
    for (value, name) in choices() {
        let mut stock = Command::new(&program);
        stock.envs(reaching("_Z11ncclNetInitP8ncclComm")).env("LD_LIBRARY_PATH", library_path());
        stock.envs([("NCCL_DEBUG", "INFO"), ("NCCL_IB_DISABLE", "1"), ("NCCL_SOCKET_IFNAME", "lo")]);
        let outcome = stock.env("NCCL_NET_PLUGIN", value).run().success();
        outcome.says(&format!("Assigned NET plugin {} to comm", name.unwrap_or("Socket")));
    }
}
