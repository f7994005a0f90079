//! Reads `ncclConfig_t`, and the header that it shares with the other option structs.

use std::ffi::CStr;

use symlane_device_api::declare::Char;
use symlane_device_api::host_api::{API_MAGIC, Config, UNDEFINED};

use crate::base::error::{Error, Result};
use crate::base::settings::{Net, Settings};
use crate::comm::Options;

#[derive(Clone)]
pub(super) struct Choices {
    pub blocking: bool,
    pub options: Options,
}

impl Default for Choices {
    fn default() -> Self {
        Self { blocking: true, options: Options::default() }
    }
}

/// Checks the size and the magic with which an option struct starts, before the rest is touched.
///
/// # Safety
/// `options` points to at least those two fields.
pub(super) unsafe fn check_header<T>(options: *const T, initializer: &str) -> Result<()> {
    // SAFETY: the caller's promise.
    let (size, magic) =
        unsafe { (options.cast::<usize>().read(), options.cast::<usize>().add(1).cast::<u32>().read()) };
    if magic != API_MAGIC {
        return Err(Error::invalid_argument(format!("the struct was not set up with {initializer}")));
    }
    if size != size_of::<T>() {
        return Err(other_headers());
    }
    Ok(())
}

pub(super) fn other_headers() -> Error {
    Error::invalid_usage("the program was compiled with headers that do not match this library; rebuild it with ours")
}

/// # Safety
/// `config` is null or points to a config, whose strings are null or end in a zero.
pub(super) unsafe fn read(config: *const Config) -> Result<Option<Choices>> {
    if config.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise, and the header says that the whole struct is there.
    let (config, net, name) = unsafe {
        check_header(config, "NCCL_CONFIG_INITIALIZER")?;
        (*config, text((*config).net_name), text((*config).comm_name))
    };
    let max_ctas = option(config.max_ctas, "maxCTAs", 1, i32::MAX)?;
    option(config.min_ctas, "minCTAs", 1, max_ctas.unwrap_or(i32::MAX))?;
    let options = Options {
        max_ctas: max_ctas.map(|most| most as u32),
        net: net.as_deref().map(transport).transpose()?,
        traffic_class: option(config.traffic_class, "trafficClass", -1, 255)?.and_then(|class| class.try_into().ok()),
        name,
        timeout: None,
    };
    Ok(Some(Choices { blocking: option(config.blocking, "blocking", 0, 1)? != Some(0), options }))
}

fn option(value: i32, name: &str, least: i32, most: i32) -> Result<Option<i32>> {
    match value {
        UNDEFINED => Ok(None),
        _ if (least..=most).contains(&value) => Ok(Some(value)),
        _ => Err(Error::invalid_argument(format!("{name} is {value}; it must be from {least} to {most}"))),
    }
}

fn transport(name: &str) -> Result<Net> {
    let unknown = || {
        Error::invalid_argument(format!(
            "netName is {name:?}; it must be tcp, verbs, libfabric, or the name of a network plug-in"
        ))
    };
    crate::net::named(&Settings::from_env()?, name).ok_or_else(unknown)
}

/// # Safety
/// `text` is null or ends in a zero.
unsafe fn text(text: *const Char) -> Option<String> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) })?;
    Some(text.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}
