//! Our declarations beside those of stock NCCL, at the version that we report.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::host;
use crate::support::{Platform, Run, compiler, files_under, include_dir, scratch, stock_nccl, tool};

/// Parts of the names that docs/porting.md lists as not implemented: CFT with its logical endpoints, Flow, the GPI and
/// EFA back ends, and scratch boxes whose types stock does not ship.
const LEFT_OUT: &str = "Cft CFT LeInfo ncclMemFence ncclMemProxy Flow FLOW GPI EFA GinInbox GinOutbox";
/// Parts of the names that no client writes: guards, versioned tags, and what stock's code has for itself.
const INTERNAL: &str = "_H_ NCCL_OS_ _v2 _dummy _internal _stash ncclGinCtx GinBarrierOptions NCCL_GIN_BARRIER_ \
    MAX_ACTIVE_BACKENDS NCCL_NET_MTU UNPACK_VERSION USE_LDG ncclGinSyncHandle";

/// A header without its comments, and with its macros unexpanded.
fn code_of(header: &Path) -> String {
    let text = tool("g++").args(["-x", "c++", "-fpreprocessed", "-dD", "-E", "-P", "-w"]).arg(header).run().stdout;
    assert!(!text.is_empty(), "{}", header.display());
    text
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

fn is_left_out(name: &str) -> bool {
    LEFT_OUT.split(' ').chain(INTERNAL.split_whitespace()).any(|part| name.contains(part))
}

#[test]
fn every_public_name_is_declared() {
    let folder = stock_nccl().join("include");
    let mut headers = files_under(&folder);
    headers.retain(|file| file.ends_with("include/nccl.h") || file.parent().unwrap().ends_with("nccl_device"));
    let theirs: String = headers.iter().map(|file| code_of(file)).collect();
    assert!(theirs.contains("#define NCCL_VERSION_CODE 23207"));
    let ours: String = files_under(include_dir()).iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let code = ours.lines().map(|line| line.split("//").next().unwrap().split("/*").next().unwrap());
    let ours: BTreeSet<_> = code.flat_map(words).collect();
    let is_nccls = |word: &&str| ["nccl", "pnccl", "NCCL_"].iter().any(|start| word.starts_with(start));
    let missing = words(&theirs).filter(is_nccls).filter(|name| !ours.contains(name) && !is_left_out(name));
    assert_eq!(missing.collect::<BTreeSet<_>>(), BTreeSet::new());
}

/// A second declaration of a C function is an error unless it has the same type.
#[test]
fn every_host_call_has_stocks_signature() {
    let folder = scratch();
    let code = ["nccl.h", "nccl_device/host.h"].map(|name| code_of(&stock_nccl().join("include").join(name))).concat();
    let code = code.replace("\\\n", "").replace("NCCL_EXTERN_C", "").replace("cudaStream_t", "symlaneStream_t");
    let code: String =
        code.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| [line, " "]).collect();
    let is_call = |text: &&str| {
        ["ncclResult_t ", "const char* ", "ncclTeam_t ", "int nccl"].iter().any(|start| text.starts_with(start))
    };
    let calls = code
        .split([';', '{', '}'])
        .map(str::trim)
        .filter(is_call)
        .filter(|text| text.ends_with(')') && !is_left_out(text));
    let again: Vec<_> = calls.map(|call| format!("extern \"C\" {call};\n")).collect();
    assert!(again.len() > 150, "{again:?}");
    let unit = folder.path().join("again.cpp");
    fs::write(&unit, format!("#include <nccl_device/host.h>\n{}", again.concat())).unwrap();
    host(compiler(Platform::Cpu)).args(["-std=c++17", "-fsyntax-only"]).arg(unit).run().success();
}
