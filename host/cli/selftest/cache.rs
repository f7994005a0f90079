//! Compiles the cases, once for each host. A file's name in the cache holds a hash of all that it was made from.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use symlane_headers::Platform;
use tempfile::{TempDir, TempPath};

use super::suite::{SOURCES, Suite};
use super::supervisors::Supervisors;
use super::survey::Job;
use crate::cc;
use crate::failure::{Cannot, Result};
use crate::progress::Progress;
use crate::sdk::{self, Sdk};

pub struct Cache {
    folder: PathBuf,
    platform: Platform,
    /// As `SYMLANE_ARCH` lists them.
    targets: String,
    /// Of everything but a unit's own text.
    recipe: u64,
    /// The supervisors that share a host, a folder and a recipe share the work. A launcher may bind each to one core.
    sharers: usize,
    place: usize,
}

impl Cache {
    pub fn open(job: &Job, supervisors: &mut Supervisors) -> Result<Self> {
        let home = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let home = home.or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = home.ok_or("there is nowhere to compile to; set HOME or XDG_CACHE_HOME")?.join("symlane/selftest");
        fs::create_dir_all(&folder)
            .cannot("create", &folder)
            .map_err(|cause| format!("{cause}; set XDG_CACHE_HOME"))?;

        let me = supervisors.links.rank;
        let machine = &job.machines[me];
        let platform: Platform = machine.platform.parse()?;
        let gpus = machine.devices.iter().filter(|_| platform != Platform::Cpu);
        let targets = Vec::from_iter(gpus.map(|device| &*device.architecture).collect::<BTreeSet<_>>()).join(",");
        let targets = env::var("SYMLANE_ARCH").ok().filter(|it| !it.trim().is_empty()).unwrap_or(targets);
        let headers: Vec<_> = SOURCES.iter().filter(|(path, _)| path.ends_with(".h")).collect();
        let recipe = hash((env!("CARGO_PKG_VERSION"), &machine.compiler, &targets, sdk::HEADERS, headers));

        let all = supervisors.share(&hash((supervisors.links.host_of(me), &folder, recipe)))?;
        let alike = |others: &[u64]| others.iter().filter(|&&other| other == all[me]).count();
        Ok(Self { folder, platform, targets, recipe, sharers: alike(&all), place: alike(&all[..me]) })
    }

    /// All supervisors call this together.
    pub fn program(&self, suite: &Suite, supervisors: &mut Supervisors, progress: &Progress) -> Result<PathBuf> {
        let units = suite.units();
        let objects: Vec<_> = units.iter().map(|unit| self.object(unit)).collect();
        let program = self.folder.join(format!("{}-{:016x}", suite.name, hash((&objects, Sdk::locate()?.lib_dir))));
        if supervisors.share(&program.exists())?.iter().all(|&exists| exists) {
            return Ok(program);
        }
        progress.announce(&format!("compiling the {} cases", suite.name));

        let scratch = sdk::scratch()?;
        for (path, text) in SOURCES {
            let path = scratch.path().join(path);
            fs::create_dir_all(path.parent().expect("it is in the scratch folder")).cannot("write", &path)?;
            fs::write(&path, text).cannot("write", &path)?;
        }
        let share = units.iter().zip(&objects).skip(self.place).step_by(self.sharers).filter(|(_, it)| !it.exists());
        let compiles = share.map(|(&unit, object)| (vec![unit.into(), "-c".into()], object.as_path()));
        self.make(compiles.collect(), scratch.path(), supervisors, progress)?;
        let link = (self.place == 0 && !program.exists()).then(|| (objects.clone(), program.as_path()));
        self.make(link.into_iter().collect(), scratch.path(), supervisors, progress)?;
        Ok(program)
    }

    fn object(&self, unit: &str) -> PathBuf {
        let source = SOURCES.iter().find(|(path, _)| *path == unit);
        let stem = Path::new(unit).file_stem().unwrap_or_default().display();
        self.folder.join(format!("{stem}-{:016x}.o", hash((self.recipe, source))))
    }

    /// Makes each file from its arguments for `symlane cc`. It appears whole or not at all, and never replaces one that
    /// another job has made meanwhile and may be running.
    fn make(
        &self,
        files: Vec<(Vec<PathBuf>, &Path)>,
        scratch: &Path,
        supervisors: &mut Supervisors,
        progress: &Progress,
    ) -> Result {
        let drafts = TempDir::with_prefix_in("draft-", &self.folder).cannot("create a folder in", &self.folder)?;
        let draft = |file: &Path| drafts.path().join(file.file_name().unwrap_or_default());
        let compiler = |(arguments, file): &(Vec<PathBuf>, &Path)| -> Result<(String, Command)> {
            let mut command = cc::command(Some(self.platform), &arguments[0], &draft(file), scratch)?;
            // Messages then name a source as the checkout does.
            command.args(&arguments[1..]).current_dir(scratch).env("SYMLANE_ARCH", &self.targets).stdin(Stdio::null());
            command.args(
                (self.platform == Platform::Hip && self.targets.contains("gfx94")).then_some("-DCONFORMANCE_FNUZ"),
            );
            Ok((format!("the compiler, making {},", file.display()), command))
        };
        // Each is kept at once, so that an interrupted run has not compiled it in vain.
        supervisors.run(files.iter().map(compiler).collect::<Result<_>>()?, None, progress, |place, _| {
            let file = files[place].1;
            match TempPath::try_from_path(draft(file))?.persist_noclobber(file).map_err(|failure| failure.error) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
                moved => moved.cannot("write", file),
            }
        })
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
