//! Reads `ncclConfig_t` and `ncclCollConfig_t`, and the header that they share with the other option structs.

use std::ffi::CStr;
use std::num::NonZero;

use symlane_device_api::collectives::Form;
use symlane_device_api::declare::Char;
use symlane_device_api::host_api::{
    API_MAGIC, CTA_POLICY_EFFICIENCY, CTA_POLICY_ZERO, CallConfig, Config, MAX_RMA_SIGNALS, UNDEFINED,
};

use crate::base::error::{Error, Result};
use crate::base::settings::{Net, Settings};
use crate::collectives::{Tuning, form_named};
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
    let rma = |value, name, least| {
        option(value, name, least, MAX_RMA_SIGNALS as i32).map(|count| count.map(i32::cast_unsigned))
    };
    let options = Options {
        max_ctas: max_ctas(config.min_ctas, config.max_ctas)?,
        zero_ctas: zero_ctas(config.cta_policy)?.unwrap_or(false),
        rma_contexts: rma(config.num_rma_ctx, "numRmaCtx", 0)?,
        rma_signals: rma(config.num_rma_sig, "numRmaSig", 1)?,
        net: net.as_deref().map(transport).transpose()?,
        traffic_class: option(config.traffic_class, "trafficClass", -1, 255)?.and_then(|class| class.try_into().ok()),
        name,
        timeout: None,
    };
    Ok(Some(Choices { blocking: option(config.blocking, "blocking", 0, 1)? != Some(0), options }))
}

/// # Safety
/// As for [`read`].
pub(super) unsafe fn read_for_call(config: *const CallConfig) -> Result<Tuning> {
    if config.is_null() {
        return Ok(Tuning::default());
    }
    // SAFETY: the caller's promise, and the header says that the whole struct is there.
    let (config, selection) = unsafe {
        check_header(config, "NCCL_COLLCONFIG_INITIALIZER")?;
        (*config, text((*config).alg_selection))
    };
    let is_forced = option(config.force_alg_selection, "forceAlgSelection", 0, 1)? != Some(0);
    let form = selection.map_or(Ok(None), |selection| selected_form(&selection));
    Ok(Tuning {
        form: if is_forced { form? } else { form.unwrap_or(None) },
        max_blocks: max_ctas(config.min_ctas, config.max_ctas)?.and_then(NonZero::new),
        zero_ctas: zero_ctas(config.cta_policy)?,
        launch_event: Some(config.launch_completion_event.0.addr()).filter(|event| *event != 0),
    })
}

/// Any list of NCCL's algorithms and protocols is met by whichever form is quickest.
fn selected_form(selection: &str) -> Result<Option<Form>> {
    const NCCL_WORDS: [&str; 9] = ["ring", "tree", "collnet", "nvls", "pat", "sym", "ce", "ll", "simple"];

    let lower = selection.to_ascii_lowercase();
    let mut words = lower.split([',', ';', '^', '+', ' ']).filter(|word| !word.is_empty());
    match form_named(selection) {
        None if !words.all(|word| NCCL_WORDS.iter().any(|known| word.starts_with(known))) => {
            Err(Error::invalid_argument(format!(
                "algSelection is {selection:?}; it must be low-latency, one-shot, two-shot, or a list of NCCL's algorithms"
            )))
        }
        form => Ok(form),
    }
}

fn max_ctas(least: i32, most: i32) -> Result<Option<u32>> {
    let most = option(most, "maxCTAs", 1, i32::MAX)?;
    option(least, "minCTAs", 1, most.unwrap_or(i32::MAX))?;
    Ok(most.map(|most| most as u32))
}

fn zero_ctas(policy: i32) -> Result<Option<bool>> {
    let flags = option(policy, "CTAPolicy", 0, CTA_POLICY_EFFICIENCY | CTA_POLICY_ZERO)?;
    Ok(flags.map(|flags| flags & CTA_POLICY_ZERO != 0))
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
pub(super) unsafe fn text(text: *const Char) -> Option<String> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) })?;
    Some(text.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}
