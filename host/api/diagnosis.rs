//! What the library finds on this machine, for `symlane doctor`. It is not part of the API.

use std::fmt::Display;

use super::device::driver_platform;
use super::{Platform, Result};
use crate::base::error::Context;
use crate::base::settings::{GinBackend, Settings, nccl};
use crate::gin;
use crate::net;

/// One thing that a job could use.
pub struct Finding {
    /// Its name as a setting or a flag spells it.
    pub name: &'static str,
    /// Whether a job would use it.
    pub chosen: bool,
    /// What was found, or else why it is off and how to turn it on.
    pub detail: Result<String, String>,
}

impl Finding {
    /// Something that is off is never chosen.
    pub fn new(name: &'static str, chosen: bool, detail: Result<String, impl Display>) -> Self {
        Self { name, chosen: chosen && detail.is_ok(), detail: detail.map_err(|cause| cause.to_string()) }
    }
}

/// The findings under their headings, for a job on `platform`. It fails if a setting makes no sense.
pub fn diagnose(platform: Platform) -> Result<[(&'static str, Vec<Finding>); 4]> {
    let settings = Settings::from_env()?;
    let devices = Platform::ALL.map(|each| Finding::new(each.name(), each == platform, devices(each)));
    Ok([
        ("Devices", devices.into()),
        ("GIN paths", gin_paths(&settings)),
        ("Networks", networks(&settings)),
        ("NCCL's settings", nccl_settings()),
    ])
}

fn devices(platform: Platform) -> Result<String> {
    let remedy = match platform {
        Platform::Hip => "it takes an AMD GPU and ROCm 6.2 or later",
        Platform::Cuda => "it takes an NVIDIA GPU and its driver",
        _ => "correct the setting",
    };
    let platform = driver_platform(platform);
    let describe = |ordinal| {
        let info = platform.device(ordinal)?.info();
        let multimem = if info.multicast { "hardware" } else { "software" };
        Ok(format!("{} ({}, wave {}, multimem in {multimem})", info.name, info.architecture, info.wave_size))
    };
    let all = (0..platform.device_count().context(remedy)?).map(describe).collect::<Result<Vec<_>>>()?;
    let alike = all.chunk_by(String::eq).map(|same| format!("{} × {}", same.len(), same[0]));
    Ok(alike.collect::<Vec<_>>().join(", "))
}

fn always(detail: &str) -> Result<String> {
    Ok(detail.to_owned())
}

fn gin_paths(settings: &Settings) -> Vec<Finding> {
    let gdaki = settings.gin == Some(GinBackend::Gdaki);
    vec![
        Finding::new("direct", true, always("inside an LSA team, kernels store the data themselves")),
        Finding::new("proxy", !gdaki, always("between teams, a host thread drives the network")),
        Finding::new("gdaki", gdaki, gin::survey_gdaki(settings)),
    ]
}

fn networks(settings: &Settings) -> Vec<Finding> {
    let chosen = net::likely(settings);
    net::survey().into_iter().map(|(name, detail)| Finding::new(name, name == chosen, detail)).collect()
}

fn nccl_settings() -> Vec<Finding> {
    let lists = ["used", "unused"].into_iter().zip(nccl::survey()).filter(|(_, settings)| !settings.is_empty());
    lists.map(|(name, settings)| Finding::new(name, name == "used", always(&settings.join(", ")))).collect()
}
