//! Compiles test programs with `symlane cc`, and again only when something that they are made from has changed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use rustix::fs::{FlockOperation, flock};

use super::{Platform, Run, files_under, hip_runtime_dir, repo, symlane};

const COMPILE_DEADLINE: Duration = Duration::from_secs(1800);

/// A program, or with flags such as `-c` and `-shared` any other output. It is for the CPU unless told otherwise.
#[derive(Clone)]
pub struct Program {
    sources: Vec<PathBuf>,
    platform: Platform,
    flags: Vec<OsString>,
}

impl Program {
    /// `source` is relative to the checkout, which is also the compiler's working folder.
    pub fn new(source: impl AsRef<Path>) -> Self {
        Self { sources: vec![repo(source)], platform: Platform::Cpu, flags: Vec::new() }
    }

    pub fn source(mut self, source: impl AsRef<Path>) -> Self {
        self.sources.push(repo(source));
        self
    }

    pub fn platform(mut self, platform: Platform) -> Self {
        self.platform = platform;
        self
    }

    pub fn flag(self, flag: impl Into<OsString>) -> Self {
        self.flags([flag])
    }

    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// The width of the CPU platform's wave.
    pub fn wave(self, lanes: u32) -> Self {
        self.flag(format!("-DSYMLANE_CPU_WAVE={lanes}"))
    }

    pub fn checked(self) -> Self {
        self.flag("--check")
    }

    /// The output's path. Tests that ask for the same output at once share one compilation.
    #[track_caller]
    pub fn build(&self) -> PathBuf {
        let name = self.sources[0].file_stem().expect("a file name");
        let recipe = hash((&self.sources, self.platform, &self.flags));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("programs/{}-{recipe}", name.display()));
        fs::create_dir_all(&folder).expect("a folder for the program");
        let lock = fs::File::create(folder.join(".lock")).expect("a lock file");
        flock(&lock, FlockOperation::LockExclusive).expect("the lock");

        let (output, stamp, inputs) = (folder.join(name), folder.join(".inputs"), self.hash_of_inputs());
        if !fs::read_to_string(&stamp).is_ok_and(|built_from| built_from == inputs) {
            let _ = fs::remove_file(&stamp);
            let mut command = symlane();
            command.current_dir(repo("")).args(["cc", "--platform", self.platform.name()]);
            command.args(&self.sources).args(&self.flags).arg("-o").arg(&output);
            if self.platform == Platform::Hip {
                let runtime = hip_runtime_dir();
                command.arg("-L").arg(&runtime).arg(format!("-Wl,-rpath,{}", runtime.display()));
            }
            command.run_within(COMPILE_DEADLINE).success();
            fs::write(&stamp, inputs).expect("the stamp");
        }
        output
    }

    /// The library is left out: programs load it at run time.
    fn hash_of_inputs(&self) -> String {
        static SDK: LazyLock<String> = LazyLock::new(|| {
            let files = ["headers/include", "headers/src", "host/cli/cc"].map(|folder| files_under(&repo(folder)));
            let settings = ["CXX", "CXXFLAGS", "SYMLANE_NVCC", "SYMLANE_HIPCC", "ROCM_PATH", "SYMLANE_ARCH"];
            hash((contents(files.iter().flatten()), settings.map(env::var_os)))
        });
        // Any flag may name an input or an include folder.
        let named = self.flags.iter().map(|flag| repo(flag.to_string_lossy().trim_start_matches("-I")));
        let (folders, named_files): (Vec<_>, Vec<_>) = named.filter(|path| path.exists()).partition(|it| it.is_dir());
        let mut files = BTreeSet::new();
        self.sources.iter().chain(&named_files).for_each(|file| add_with_includes(file, &folders, &mut files));
        hash((&*SDK, contents(&files)))
    }
}

fn add_with_includes(file: &Path, folders: &[PathBuf], files: &mut BTreeSet<PathBuf>) {
    let Ok(file) = file.canonicalize() else { return };
    if !file.starts_with("/usr") && files.insert(file.clone()) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        let includes = text.lines().filter_map(|line| line.strip_prefix("#include")?.split(['"', '<', '>']).nth(1));
        for name in includes {
            for folder in file.parent().into_iter().chain(folders.iter().map(PathBuf::as_path)) {
                add_with_includes(&folder.join(name), folders, files);
            }
        }
    }
}

fn contents<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Vec<u8>> {
    files.into_iter().map(|file| fs::read(file).unwrap_or_default()).collect()
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
