//! What an install prefix holds.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;

use clap_complete::Shell;
use symlane_headers::{Platform, Toolchain};

use crate::failure::{Cannot, Result};
use crate::sdk::{self, SONAME};

pub enum Entry {
    File(Cow<'static, [u8]>),
    Program(Cow<'static, [u8]>),
    Link(String),
}

/// The parts of RCCL's `nccl_device/impl/` that programs include by name.
const RCCL_PARTS: [&str; 11] = [
    "barrier",
    "comm",
    "core",
    "gin",
    "gin_barrier",
    "ll_a2a",
    "lsa_barrier",
    "multimem",
    "ptr",
    "reduce_copy",
    "vector",
];

const COMPLETIONS: [(&str, Shell); 3] = [
    ("share/bash-completion/completions/symlane", Shell::Bash),
    ("share/fish/vendor_completions.d/symlane.fish", Shell::Fish),
    ("share/zsh/site-functions/_symlane", Shell::Zsh),
];

const TEXT_FILES: [(&str, &str); 7] = [
    ("share/doc/symlane/LICENSE-APACHE", include_str!("../../../LICENSE-APACHE")),
    ("share/doc/symlane/LICENSE-MIT", include_str!("../../../LICENSE-MIT")),
    ("lib/pkgconfig/symlane.pc", include_str!("symlane.pc")),
    ("lib/cmake/symlane/symlane-config.cmake", include_str!("symlane-config.cmake")),
    ("lib/cmake/symlane/symlane-config-version.cmake", include_str!("symlane-config-version.cmake")),
    // Outside CMake's search path, so that a project gets it only by setting rccl_DIR.
    ("lib/symlane/rccl/rccl-config.cmake", include_str!("rccl-config.cmake")),
    ("lib/symlane/rccl/rccl-config-version.cmake", include_str!("rccl-config-version.cmake")),
];

/// Every file by its path under the prefix, the executable aside.
pub fn entries() -> Result<BTreeMap<String, Entry>> {
    let text = |text: String| Entry::File(text.into_bytes().into());
    let mut entries = BTreeMap::new();
    entries.extend(sdk::HEADERS.iter().map(|&(name, bytes)| (format!("include/{name}"), Entry::File(bytes.into()))));
    for name in rccl_forwarders() {
        entries.insert(format!("include/nccl_device/{name}"), text("#include <nccl_device.h>\n".into()));
    }
    for (name, template) in TEXT_FILES {
        entries.insert(name.into(), text(template.replace("@VERSION@", env!("CARGO_PKG_VERSION"))));
    }
    for (name, shell) in COMPLETIONS {
        entries.insert(name.into(), Entry::File(crate::completions(shell).into()));
    }
    entries.insert(format!("lib/{SONAME}"), Entry::Program(sdk::library()?.into()));
    entries.insert("lib/libsymlane.so".into(), Entry::Link(SONAME.into()));
    entries.insert(format!("lib/symlane/{SONAME}"), Entry::Link(format!("../{SONAME}")));
    entries.insert("lib/symlane/anchor.o".into(), Entry::File(anchor()?.into()));
    for alias in ["lib/libnccl.so", "lib/librccl.so"] {
        let script = format!("/* A link-time alias of symlane. */\nINPUT(symlane/anchor.o {SONAME})\n");
        entries.insert(alias.into(), text(script));
    }
    entries.insert("lib/symlane/cpu/bin/nvcc".into(), Entry::Program(include_bytes!("nvcc").into()));
    entries.insert("lib/symlane/cpu/include".into(), Entry::Link("../../../include/symlane/platform/cpu/cuda".into()));
    Ok(entries)
}

fn rccl_forwarders() -> impl Iterator<Item = String> {
    let parts = RCCL_PARTS.iter().flat_map(|part| ["types", "funcs"].map(|kind| format!("impl/{part}__{kind}.h")));
    parts.chain(["core_tmp.h", "comm_tmp.h", "gin_tmp.h", "impl/reduce_copy__impl.h"].map(String::from))
}

/// An object with one strong reference to the library. Under `--as-needed`, weak ones alone would not keep it.
fn anchor() -> Result<Vec<u8>> {
    const SOURCE: &str = "extern \"C\" int symlane_ncclGetVersion(int*);\n\
                          __attribute__((used)) static int (*const anchor)(int*) = symlane_ncclGetVersion;\n";
    let scratch = sdk::scratch()?;
    let (source, object) = (scratch.path().join("anchor.cpp"), scratch.path().join("anchor.o"));
    fs::write(&source, SOURCE).cannot("write", &source)?;
    let toolchain = Toolchain::find(Platform::Cpu)?;
    let mut compile = toolchain.command();
    compile.args(["-fPIC", "-fno-lto", "-g0", "-c"]).arg(&source).arg("-o").arg(&object);
    if !compile.status().cannot("run", toolchain.compiler())?.success() {
        return Err(format!("{} cannot compile a two-line file", toolchain.compiler().display()).into());
    }
    fs::read(&object).cannot("read", &object)
}
