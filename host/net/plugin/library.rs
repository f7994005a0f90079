//! Finding and loading the libraries that `NCCL_NET_PLUGIN` names, by NCCL's rules.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::IntoRawFd;
use std::sync::{Mutex, OnceLock};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustix::fs::{MemfdFlags, memfd_create};
use symlane_device_api::net_plugin::Object;

use super::table::Table;
use crate::base::error::{Context, Error, Result};
use crate::base::settings::Settings;
use crate::base::sync::lock;
use crate::net::library::{keeping_signal_handlers, text};
use crate::net::staging::Vendor;

/// A library that is loaded for good.
pub(super) struct Plugin {
    pub table: Table,
    pub version: u32,
    /// What `NCCL_NET` calls it.
    pub name: String,
    pub file: String,
    /// How the one `init` of a version without contexts went.
    pub initialised: OnceLock<Result<()>>,
}

/// For each entry of the list, or for the default, the plug-in or why there is none.
pub(super) fn listed(settings: &Settings, vendor: Option<Vendor>) -> Vec<Result<&'static Plugin>> {
    let first_found = |files: Vec<String>| {
        let mut causes = Vec::new();
        let found = files.iter().find_map(|file| load(file).inspect_err(|why| causes.push(why.to_string())).ok());
        found.ok_or_else(|| Error::system(causes.join("; ")))
    };
    file_names(settings.net_plugin.as_deref(), vendor).into_iter().map(first_found).collect()
}

/// For each entry, the names to try. RCCL's plug-ins have a prefix of their own, and know no NVIDIA GPU.
fn file_names(list: Option<&str>, vendor: Option<Vendor>) -> Vec<Vec<String>> {
    let prefixes: &[&str] = match vendor {
        Some(Vendor::Nvidia) => &["libnccl-net"],
        Some(Vendor::Amd) => &["librccl-net", "libnccl-net"],
        None => &["libnccl-net", "librccl-net"],
    };
    let names = |entry: &str| {
        let is_whole = entry.contains('/') || (entry.starts_with("lib") && entry.ends_with(".so"));
        let as_suffix = prefixes.iter().filter(|_| !is_whole).map(|prefix| format!("{prefix}-{entry}.so"));
        [entry.to_owned()].into_iter().chain(as_suffix).collect()
    };
    match list {
        None => vec![prefixes.iter().map(|prefix| format!("{prefix}.so")).collect()],
        Some(list) if list.eq_ignore_ascii_case("none") => Vec::new(),
        Some(list) => list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(names).collect(),
    }
}

fn load(file: &str) -> Result<&'static Plugin> {
    /// By the address of the table, since a library may go by several names.
    static LOADED: Mutex<BTreeMap<usize, &'static Plugin>> = Mutex::new(BTreeMap::new());

    let mut loaded = lock(&LOADED);
    let is_linked_in = file.eq_ignore_ascii_case("STATIC_PLUGIN");
    let (mut table, address) = open(Some(file).filter(|_| !is_linked_in))?;
    if let Some(plugin) = loaded.get(&(address as usize)) {
        return Ok(plugin);
    }
    let file = if is_linked_in { file.to_owned() } else { file_of(address) };
    if !table.has_contexts() && !is_linked_in {
        table = open_copy(&file).with_context(|| format!("cannot load a copy of {file}"))?;
    }
    let (version, name) = table.version_and_name();
    log!(INFO, "loaded the network plug-in {name} (version {version}) from {file}");
    let plugin = Box::leak(Box::new(Plugin { table, version, name, file, initialised: OnceLock::new() }));
    Ok(*loaded.entry(address as usize).or_insert(plugin))
}

/// Opens a library, or the program itself.
fn open(file: Option<&str>) -> Result<(Table, Object)> {
    // SAFETY: whoever puts a plug-in on the path or names one vouches for it.
    let library = keeping_signal_handlers(|| unsafe { Library::open(file, RTLD_NOW | RTLD_LOCAL) });
    let library = library.map_err(Error::system)?;
    let found = Table::find(&library).ok_or_else(|| {
        Error::system(format!(
            "{} exports none of ncclNetPlugin_v6 to ncclNetPlugin_v12",
            file.unwrap_or("the program")
        ))
    })?;
    // It may start threads and register exit handlers.
    std::mem::forget(library);
    Ok(found)
}

fn file_of(symbol: Object) -> String {
    // SAFETY: zeros are a valid struct, which the call fills with strings that last as long as the library.
    unsafe {
        let mut found = std::mem::zeroed();
        libc::dladdr(symbol, &mut found);
        text(found.dli_fname)
    }
}

/// Before version 11 a plug-in may refuse a second `init`, as AWS's does. If the process also holds NCCL, whichever of
/// us came second would lose the network. A copy has variables of its own, and shares the original's libraries.
fn open_copy(file: &str) -> Result<Table> {
    let mut copy = File::from(memfd_create("nccl-net", MemfdFlags::CLOEXEC).context("memfd_create")?);
    File::open(file).and_then(|mut original| std::io::copy(&mut original, &mut copy)).context("copying")?;
    // The loader knows a library by its path, so the descriptor's number must never be used again.
    Ok(open(Some(&format!("/proc/self/fd/{}", copy.into_raw_fd())))?.0)
}

#[test]
fn each_vendor_looks_for_its_own_prefix() {
    let names = |list, vendor| file_names(list, Some(vendor)).concat().join(" ");
    assert_eq!(names(None, Vendor::Amd), "librccl-net.so libnccl-net.so");
    assert_eq!(
        names(Some("ofi, librccl-anp.so"), Vendor::Amd),
        "ofi librccl-net-ofi.so libnccl-net-ofi.so librccl-anp.so"
    );
    assert_eq!(names(Some("ofi,./ofi"), Vendor::Nvidia), "ofi libnccl-net-ofi.so ./ofi");
}
