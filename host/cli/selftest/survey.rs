//! What each rank runs on. A child process finds that out, so a supervisor holds no GPU and outlives a driver's crash.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use symlane::Device;
use symlane::selftest::{DeviceFacts, device_facts, lacks_peer_atomics, nccl_settings, networks};
use symlane_headers::{Platform, Toolchain};

use super::supervisors::Supervisors;
use super::{Arguments, MAX_RANKS};
use crate::failure::{Result, print};
use crate::progress::Progress;
use crate::{doctor, sdk};

/// Variables that bear on a result, besides NCCL's.
const SETTING_PREFIXES: &str = "SYMLANE_ HSA_ FI_ GPU_MAX_HW_QUEUES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES \
    HIP_LAUNCH_BLOCKING CUDA_VISIBLE_DEVICES CUDA_MODULE_LOADING CUDA_LAUNCH_BLOCKING CUDA_DEVICE_MAX_CONNECTIONS";
/// A variable whose name holds one of these is never shown.
const SECRET_WORDS: [&str; 6] = ["SECRET", "KEY", "TOKEN", "PASS", "AUTH", "CRED"];
/// What `symlane run` gives a rank. The id holds the job's secret.
pub const PLACEMENT: [&str; 4] = ["SYMLANE_ID", "SYMLANE_RANK", "SYMLANE_NRANKS", "SYMLANE_LOCAL_RANK"];

/// A supervisor's host, as it sees it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Machine {
    pub platform: String,
    pub hostname: String,
    /// Changes whenever the compiler would make other code.
    pub compiler: String,
    /// Headings and texts for the report.
    pub facts: Vec<(String, String)>,
    /// Only the first supervisor of a host finds this out, since it opens every device.
    pub lacks_peer_atomics: bool,
    /// One for each of the supervisor's ranks.
    pub devices: Vec<DeviceFacts>,
}

#[derive(Clone)]
pub struct Rank {
    pub supervisor: usize,
    /// The first supervisor on its host.
    pub host: usize,
    pub device: DeviceFacts,
}

#[derive(Clone)]
pub struct Job {
    /// By supervisor.
    pub machines: Vec<Machine>,
    pub ranks: Vec<Rank>,
}

impl Job {
    pub fn survey(arguments: &Arguments, supervisors: &mut Supervisors, progress: &Progress) -> Result<Self> {
        progress.announce("looking at the devices");
        let mut command = Command::new(sdk::executable()?);
        command.args(["selftest", "--survey", &supervisors.links.local_rank.to_string()]).stdin(Stdio::null());
        command.args(arguments.platform.map(|platform| format!("--platform={platform}")));
        let ranks = if supervisors.count() > 1 { Some(1) } else { arguments.ranks };
        command.args(ranks.map(|ranks| format!("--ranks={ranks}")));
        let mut output = String::new();
        supervisors.run(
            vec![("the look at the devices".into(), command)],
            Some(arguments.deadline()),
            progress,
            |_, text| {
                output = text;
                Ok(())
            },
        )?;
        // Drivers may print something too.
        let machine = output.lines().find_map(|line| serde_json::from_str::<Machine>(line).ok());
        let machines =
            supervisors.share(&machine.ok_or_else(|| format!("the look at the devices gave {output:?}"))?)?;

        let mut ranks = Vec::new();
        for (supervisor, machine) in machines.iter().enumerate() {
            let host = supervisors.links.host_of(supervisor);
            ranks.extend(machine.devices.iter().map(|device| Rank { supervisor, host, device: device.clone() }));
        }
        Ok(Self { machines, ranks })
    }

    pub fn hosts(&self) -> usize {
        self.ranks.iter().map(|rank| rank.host).collect::<BTreeSet<_>>().len()
    }

    pub fn devices(&self) -> usize {
        self.ranks.iter().map(|rank| (rank.host, rank.device.uuid)).collect::<BTreeSet<_>>().len()
    }

    pub fn is_on_cpu(&self) -> bool {
        self.machines[0].platform == Platform::Cpu.name()
    }

    pub fn lacks_peer_atomics(&self) -> bool {
        self.machines.iter().any(|machine| machine.lacks_peer_atomics)
    }

    pub fn shares_gpus(&self) -> bool {
        !self.is_on_cpu() && self.devices() < self.ranks.len()
    }
}

/// The child's part.
pub fn print_machine(arguments: &Arguments, local_rank: usize) -> Result {
    let mut settings = nccl_settings()?;
    let toolchain = toolchain(arguments.platform)?;
    let platform = toolchain.platform();
    let count = Device::count(platform)?;
    let ranks = arguments.ranks.map_or(count.clamp(2, MAX_RANKS), |ranks| ranks as usize);
    // As `symlaneCommInitFromEnv` deals them out.
    let devices = (0..ranks).map(|rank| device_facts(platform, (local_rank + rank) % count));
    let devices = devices.collect::<symlane::Result<Vec<_>>>()?;

    let (system, compiler) = (rustix::system::uname(), doctor::compiler(platform)?);
    let kernel = [system.sysname(), system.release(), system.machine()].map(|word| word.to_string_lossy()).join(" ");
    let mut facts = vec![("system", kernel), ("compiler", compiler.clone())];
    facts.extend(drivers().into_iter().map(|driver| ("driver", driver)));
    for (name, found) in networks() {
        facts.push((name, found.unwrap_or_else(|cause| format!("off: {cause}"))));
    }
    settings
        .extend(shown_settings(env::vars_os().map(|(name, value)| [name, value].map(|it| it.display().to_string()))));
    facts.extend(settings.into_iter().map(|setting| ("setting", setting)));

    let machine = Machine {
        platform: platform.name().into(),
        hostname: system.nodename().to_string_lossy().into_owned(),
        compiler: format!("{toolchain:?} {compiler}"),
        facts: facts.into_iter().map(|(heading, text)| (heading.to_owned(), text)).collect(),
        lacks_peer_atomics: local_rank == 0 && lacks_peer_atomics(platform)?,
        devices,
    };
    print(format!("\n{}\n", serde_json::to_string(&machine)?))
}

/// A pass on the CPU must not be taken for one on a GPU that only lacks its compiler.
fn toolchain(asked_for: Option<Platform>) -> Result<Toolchain> {
    let toolchain = asked_for.map_or_else(Toolchain::detect, Toolchain::find)?;
    let is_asked_for = asked_for.is_some() || env::var("SYMLANE_PLATFORM").is_ok_and(|it| !it.trim().is_empty());
    if toolchain.platform() == Platform::Cpu && !is_asked_for {
        for platform in Platform::ALL.into_iter().filter(|platform| platform.is_present()) {
            Toolchain::find(platform).map_err(|missing| format!("this machine has a GPU, but {missing}"))?;
        }
    }
    Ok(toolchain)
}

/// The kernel's modules, and the vendor's libraries that this process has loaded. Their names hold their versions.
fn drivers() -> BTreeSet<String> {
    let module =
        |name| Some(format!("{name} {}", fs::read_to_string(format!("/sys/module/{name}/version")).ok()?.trim()));
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let is_vendors =
        |path: &&str| ["/libamdhip64.", "/libhsa-runtime64.", "/libcuda."].iter().any(|it| path.contains(it));
    let libraries = maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).filter(is_vendors);
    ["amdgpu", "nvidia"].into_iter().filter_map(module).chain(libraries.map(String::from)).collect()
}

fn shown_settings(variables: impl Iterator<Item = [String; 2]>) -> BTreeSet<String> {
    let is_shown = |name: &str| {
        SETTING_PREFIXES.split_whitespace().any(|prefix| name.starts_with(prefix))
            && !PLACEMENT.contains(&name)
            && !SECRET_WORDS.iter().any(|word| name.contains(word))
    };
    variables.filter(|[name, _]| is_shown(name)).map(|[name, value]| format!("{name}={value}")).collect()
}
