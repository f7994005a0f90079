//! What `scripts/install` and `symlane install` write.

use std::fs;
use std::process::Command;

use super::moved_prefix;
use crate::support::{Platform, Run, compiler, files_under, repo, scratch, symlane, tool};

#[test]
fn a_moved_prefix_compiles_programs_that_load_its_library() {
    let (folder, prefix) = moved_prefix();
    let (command, program) = (prefix.join("bin/symlane"), folder.path().join("program"));
    let mut cc = Command::new(&command);
    cc.args(["cc", "--platform=cpu"]).arg(repo("tests/packaging/weak.c")).arg("-o").arg(&program).run().success();
    tool("ldd").arg(&program).env_clear().run().says(&format!("{}/lib/libsymlane.so.0", prefix.display()));
    Command::new(program).env_clear().run().success().says("version 23207");
}

#[test]
fn weak_references_survive_as_needed_under_both_aliases() {
    let (folder, prefix) = moved_prefix();
    let program = folder.path().join("program");
    for alias in ["-lnccl", "-lrccl"] {
        let mut link = compiler(Platform::Cpu);
        link.current_dir(&prefix).args(["-x", "c", "-DSYMLANE_PLATFORM_CPU"]).arg(repo("tests/packaging/weak.c"));
        link.args(["-Iinclude", "-Llib", "-Wl,--as-needed", alias, "-o"]).arg(&program).run().success();
        // The program does not record where the library is; the launcher supplies that.
        Command::new(prefix.join("bin/symlane")).arg("run").arg(&program).run().success().says("version 23207");
    }
}

#[test]
fn the_library_has_its_own_name_and_only_its_own_symbols() {
    let (_folder, prefix) = moved_prefix();
    let library = prefix.join("lib/libsymlane.so");
    let dynamic = tool("readelf").arg("-d").arg(&library).run().success().says("soname: [libsymlane.so.0]");
    ["cuda", "amdhip", "ibverbs", "fabric"].iter().fold(dynamic, |dynamic, name| dynamic.never_says(name));
    let symbols = tool("nm").args(["-Dj", "--defined-only"]).arg(&library).run().success().says("symlane_nccl").stdout;
    assert_eq!(symbols.lines().filter(|name| !name.starts_with("symlane_")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn rccls_internal_header_names_bring_in_the_api() {
    let (folder, prefix) = moved_prefix();
    let forwarders = files_under(&prefix.join("include/nccl_device/impl"));
    assert_eq!(forwarders.len(), 23);
    let includes: String = forwarders.iter().map(|file| format!("#include {file:?}\n")).collect();
    let unit = folder.path().join("unit.hip");
    fs::write(&unit, format!("#include <nccl_device/core_tmp.h>\nncclGin* gin;\n{includes}")).unwrap();
    Command::new(prefix.join("bin/symlane")).args(["cc", "--platform=cpu", "-fsyntax-only"]).arg(unit).run().success();
}

#[test]
fn installing_again_replaces_our_files_and_only_ours() {
    let (_folder, prefix) = moved_prefix();
    let receipt = prefix.join("lib/symlane/files.txt");
    fs::write(&receipt, fs::read_to_string(&receipt).unwrap() + "include/dropped.h\n").unwrap();
    for name in ["dropped.h", "theirs.h", "nccl.h"] {
        fs::write(prefix.join("include").join(name), "old").unwrap();
    }
    symlane().arg("install").arg(&prefix).run().success();
    let is_old = |name| fs::read(prefix.join("include").join(name)).is_ok_and(|text| text == b"old");
    assert_eq!(["dropped.h", "theirs.h", "nccl.h"].map(is_old), [false, true, false]);
}

#[test]
fn another_nccl_is_never_overwritten() {
    let prefix = scratch();
    fs::create_dir(prefix.path().join("include")).unwrap();
    fs::write(prefix.path().join("include/nccl.h"), "theirs").unwrap();
    symlane().arg("install").arg(prefix.path()).run().failure().says("nccl.h exists and is not symlane's");
    assert_eq!(files_under(prefix.path()).iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>(), [b"theirs"]);
}

#[test]
fn the_script_wants_exactly_one_folder() {
    for arguments in [&[][..], &["--help"], &["one", "two"], &[""]] {
        Command::new(repo("scripts/install")).args(arguments).run().failure().says("usage: scripts/install DIR");
    }
}
