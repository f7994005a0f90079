//! Model AMD GPUs under the real HIP runtime; see docs/amd-model.md.
//!
//! ```text
//! let model = Model::new().gpus(4).hip_6_4();
//! ranks(4, model.program(&program)).envs(model.env()).run().success();
//! model.command(&program).arg("threads").run().success();
//! ```
#![cfg(feature = "toolchain-tests")]

mod hardware;
mod oracle;
mod ordering;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use crate::support::{Platform, Program, Run, folder_named_by, hip_runtime_dir, lib_dir, repo, tool};

/// A machine: one gfx942 under HIP 6.3.3, unless told otherwise.
#[derive(Clone, Default)]
pub struct Model {
    settings: BTreeMap<&'static str, String>,
    pub hip_6_4: bool,
}

impl Model {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn gpus(self, count: usize) -> Self {
        self.set("SYMLANE_TEST_AMD_GPUS", count)
    }

    /// `gfx942` or `gfx1100`.
    pub fn target(self, name: &str) -> Self {
        self.set("SYMLANE_TEST_AMD_ARCH", name)
    }

    /// The multiprocessors of each GPU.
    pub fn units(self, count: usize) -> Self {
        self.set("SYMLANE_TEST_AMD_UNITS", count)
    }

    pub fn small_bar(self) -> Self {
        self.set("SYMLANE_TEST_AMD_LARGE_BAR", 0)
    }

    /// `system` or `device`: how far an access to a peer's coarse-grained memory can reach.
    pub fn coarse_scope(self, scope: &str) -> Self {
        self.set("SYMLANE_TEST_AMD_COARSE_SCOPE", scope)
    }

    pub fn hip_6_4(self) -> Self {
        Self { hip_6_4: true, ..self }
    }

    fn set(mut self, variable: &'static str, value: impl ToString) -> Self {
        self.settings.insert(variable, value.to_string());
        self
    }

    /// The variables that put a command, and all that it starts, on this machine.
    pub fn env(&self) -> Vec<(&'static str, OsString)> {
        static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| built("--library"));
        let mut variables: Vec<_> = self.settings.iter().map(|(&name, value)| (name, value.into())).collect();
        variables.push(("LD_PRELOAD", LIBRARY.as_os_str().into()));
        if !self.hip_6_4 {
            variables.push(("LD_LIBRARY_PATH", hip_runtime_dir().into()));
        }
        variables
    }

    /// What to run in place of `program`. HIP 6.4 needs the C library that comes with it, so that is a copy which
    /// names its loader and its folder.
    pub fn program(&self, program: &Path) -> PathBuf {
        static COPYING: Mutex<()> = Mutex::new(());
        if !self.hip_6_4 {
            return program.to_owned();
        }
        let mut copy = program.as_os_str().to_owned();
        copy.push("-hip-6.4");
        let copy = PathBuf::from(copy);
        let _alone = COPYING.lock();
        let changed = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        if changed(&copy) <= changed(program) {
            let runtime = folder_named_by("SYMLANE_TEST_HIP_RUNTIME_6_4");
            let draft = copy.with_extension("draft");
            let mut patchelf = tool("patchelf");
            patchelf.arg("--set-interpreter").arg(runtime.join("ld-linux-x86-64.so.2"));
            patchelf.args(["--force-rpath", "--set-rpath", &format!("{}:{}", runtime.display(), lib_dir().display())]);
            patchelf.arg("--output").arg(&draft).arg(program).run().success();
            fs::rename(draft, &copy).expect("the copy's place");
        }
        copy
    }

    /// `program`, as one process on this machine.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(self.program(program));
        command.envs(self.env());
        command
    }
}

/// The script builds each part once for each content of its sources.
fn built(option: &str) -> PathBuf {
    let outcome = Command::new(repo("scripts/amd-model")).arg(option).run_within(Duration::from_secs(1800));
    outcome.success().stdout.trim_end().into()
}

/// One of the programs that test the model itself.
fn own_program(name: &str, targets: &str) -> PathBuf {
    let program = Program::new(format!("tests/amd_model/programs/{name}.hip")).platform(Platform::Hip);
    program.flags([&format!("--offload-arch={targets}"), "-Wall", "-Wextra", "-Werror"]).build()
}
