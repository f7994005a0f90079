//! One rank's use of a plug-in: its context, and the device that it has chosen.

use std::cell::UnsafeCell;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

use symlane_device_api::net_plugin::{CommConfig, Object, TRAFFIC_CLASS_UNDEFINED};

use super::exit;
use super::library::Plugin;
use super::logger::trying;
use super::table::Properties;
use crate::base::error::{Error, Result};
use crate::base::settings::nccl;
use crate::base::sync::lock;
use crate::net::Config;
use crate::net::library::keeping_signal_handlers;
use crate::net::nearness::{Locality, best_for_rank};

/// NCCL starts and ends contexts one at a time, and plug-ins count on that.
static CONTEXTS: Mutex<()> = Mutex::new(());

pub(super) struct Context {
    pub plugin: &'static Plugin,
    pub raw: Object,
    /// The plug-in may keep a pointer to it.
    config: Box<UnsafeCell<CommConfig>>,
}

// SAFETY: the interface ties no object to a thread, and we never touch the config again.
unsafe impl Send for Context {}
// SAFETY: the same.
unsafe impl Sync for Context {}

impl Context {
    /// Also returns the devices, of which there is at least one. `id` is the same on all ranks of a communicator.
    pub(super) fn new(plugin: &'static Plugin, id: u64, traffic_class: Option<u8>) -> Result<(Self, Vec<Properties>)> {
        let traffic_class = traffic_class.map_or(TRAFFIC_CLASS_UNDEFINED, i32::from);
        let (table, config) = (plugin.table, Box::new(UnsafeCell::new(CommConfig { traffic_class })));
        let alone = lock(&CONTEXTS);
        // SAFETY: the config outlives the context.
        let init = || trying(|| keeping_signal_handlers(|| unsafe { table.init(id, config.get()) }));
        let raw = match table.has_contexts() {
            true => init()?,
            false => plugin.initialised.get_or_init(|| init().map(drop)).clone().map(|()| null_mut())?,
        };
        // SAFETY: the plug-in is initialised, and each device is below its count.
        let devices = trying(|| unsafe { (0..table.devices()?).map(|device| table.properties(device)).collect() });
        exit::precede_its_handlers();
        drop(alone);
        let (context, devices): (_, Result<Vec<_>>) = (Self { plugin, raw, config }, devices);
        Ok((context, Some(devices?).filter(|all| !all.is_empty()).ok_or_else(|| Error::system("it has no device"))?))
    }

    pub(super) fn config(&self) -> *mut CommConfig {
        self.config.get()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _alone = lock(&CONTEXTS);
        // SAFETY: all that was made in the context holds it, so it is gone.
        if let Err(error) = unsafe { self.plugin.table.finalize(self.raw) } {
            log!(DEBUG, "{}: {error}", self.plugin.name);
        }
    }
}

pub(super) struct Session {
    pub context: Context,
    pub device: i32,
    pub properties: Properties,
    comms: AtomicI32,
}

impl Session {
    /// On the device nearest the GPU among the fastest.
    pub(super) fn open(plugin: &'static Plugin, config: &Config) -> Result<Arc<Self>> {
        let id = u64::from_le_bytes(*config.secret.sign(&[b"network plug-in"]).first_chunk().expect("it has 32 bytes"));
        // Only the communicator's own choice is passed, since plug-ins read the variable themselves.
        let traffic_class = config.settings.traffic_class.filter(|_| nccl::text("NCCL_IB_TC").is_none());
        let (context, devices) = Context::new(plugin, id, traffic_class)?;
        let gpu = Locality::of_gpu(config.gpu.as_deref());
        let score = |(_, device): &(i32, Properties)| (device.megabits, locality(device).nearness(&gpu));
        let (device, properties) = best_for_rank((0..).zip(devices).collect(), config.rank, score).swap_remove(0);
        Ok(Arc::new(Self { context, device, properties, comms: AtomicI32::new(0) }))
    }

    /// Counts a connection in each direction against the device's limit.
    pub(super) fn count_duplex(&self) -> Result<()> {
        match self.properties.max_comms {
            limit @ 1.. if self.comms.fetch_add(2, Ordering::Relaxed) > limit - 2 => Err(Error::system(format!(
                "the plug-in allows only {limit} connections on {}, and each peer takes 4",
                self.properties.name
            ))),
            _ => Ok(()),
        }
    }
}

pub(super) fn locality(device: &Properties) -> Locality {
    if device.pci_path.is_empty() { Locality::default() } else { Locality::of(Path::new(&device.pci_path)) }
}
