//! Networks that NCCL's and RCCL's plug-ins drive.
//!
//! A plug-in can only send to a receive that the peer has posted. So each piece of work is first announced in a small
//! control message. The peer's proxy checks it, posts a receive straight into the window, and confirms what has landed.
//! A small batch of frames travels in the control message itself.

mod comm;
mod control;
mod endpoint;
mod exit;
mod incoming;
mod library;
mod link;
mod logger;
mod memory;
mod outgoing;
mod session;
mod table;
#[cfg(test)]
mod tests;

use std::time::Duration;

use self::endpoint::Endpoint;
pub(crate) use self::exit::before_plugins_end;
use self::library::{Plugin, listed};
use self::session::{Context, Session};
use super::staging::Vendor;
use super::{Config, Transport, rdma};
use crate::base::error::{Error, Result};
use crate::base::settings::Settings;

const LINGER: Duration = Duration::from_millis(500);

/// Opens the first plug-in that works, or the first of that name.
pub(super) fn open(config: &Config, name: Option<&str>) -> Result<Box<dyn Transport>> {
    open_lingering(config, name, LINGER)
}

fn open_lingering(config: &Config, name: Option<&str>, linger: Duration) -> Result<Box<dyn Transport>> {
    let endpoint = first_that_works(&config.settings, config.vendor(), name, |plugin| {
        Endpoint::new(Session::open(plugin, config)?, linger)
    })?;
    rdma::open(config, vec![endpoint])
}

/// Whether the user has named a plug-in, or the default one is there.
pub(super) fn is_wanted(settings: &Settings, vendor: Option<Vendor>) -> bool {
    listed(settings, vendor).iter().any(|plugin| plugin.is_ok() || settings.net_plugin.is_some())
}

/// The name as a plug-in spells it, if one has it.
pub(super) fn named(settings: &Settings, vendor: Option<Vendor>, name: &str) -> Option<&'static str> {
    let mut names = listed(settings, vendor).into_iter().flatten().map(|plugin| &*plugin.name);
    names.find(|own| own.eq_ignore_ascii_case(name))
}

/// The plug-in that would be used, and its devices.
pub(super) fn survey(settings: &Settings) -> Result<String> {
    first_that_works(settings, None, settings.plugin_name(), |plugin| {
        let (_context, devices) = Context::new(plugin, 0, None)?;
        let devices: Vec<_> =
            devices.iter().map(|one| format!("{} ({} Gb/s)", one.name, one.megabits / 1000)).collect();
        Ok(format!("{} (version {}) from {}: {}", plugin.name, plugin.version, plugin.file, devices.join(", ")))
    })
}

fn first_that_works<T>(
    settings: &Settings,
    vendor: Option<Vendor>,
    name: Option<&str>,
    open: impl Fn(&'static Plugin) -> Result<T>,
) -> Result<T> {
    let mut causes = Vec::new();
    for plugin in listed(settings, vendor) {
        let outcome = plugin.and_then(|plugin| match name {
            Some(name) if !name.eq_ignore_ascii_case(&plugin.name) => {
                Err(Error::system(format!("{} is called {}", plugin.file, plugin.name)))
            }
            _ => open(plugin).map_err(|why| Error::system(format!("{}: {why}", plugin.file))),
        });
        match outcome {
            Ok(opened) => return Ok(opened),
            Err(why) => causes.push(why.to_string()),
        }
        log!(INFO, "passing over a network plug-in: {}", causes[causes.len() - 1]);
    }
    let causes = if causes.is_empty() { "NCCL_NET_PLUGIN names none".into() } else { causes.join("; ") };
    Err(Error::system(match name {
        Some(name) => format!("there is no working network plug-in called {name}: {causes}"),
        None => format!("there is no working network plug-in: {causes}"),
    }))
}
