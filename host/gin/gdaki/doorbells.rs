//! The GPU's mappings of one NIC's doorbell pages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use crate::base::faults::knob;
use crate::base::sync::lock;
use crate::driver::{Device, HostKind, HostRegistration};

/// By page. Pairs of any device communicator may share one, and a driver refuses to register it twice.
#[derive(Default)]
pub(super) struct Doorbells(Mutex<HashMap<usize, Weak<HostRegistration>>>);

impl Doorbells {
    /// The page's mapping, unless the driver refuses it.
    ///
    /// # Safety
    /// The page must stay mapped until the result is dropped.
    pub(super) unsafe fn map(&self, device: &Device, page: usize) -> Option<Arc<HostRegistration>> {
        let mut pages = lock(&self.0);
        if let Some(mapping) = pages.get(&page).and_then(Weak::upgrade) {
            return Some(mapping);
        }
        let kind = match knob::<String>("gdaki_doorbell").as_deref() {
            Some("refused") => return None,
            // A model's doorbell is ordinary memory.
            Some("memory") => HostKind::Memory,
            _ => HostKind::Io,
        };
        // SAFETY: every holder of the mapping has made the caller's promise.
        let mapping = unsafe { HostRegistration::new(device, page as *mut u8, rustix::param::page_size(), kind) };
        let mapping =
            Arc::new(mapping.inspect_err(|error| log!(DEBUG, "the GPU cannot map a doorbell: {error}")).ok()?);
        pages.retain(|_, known| known.strong_count() > 0);
        pages.insert(page, Arc::downgrade(&mapping));
        Some(mapping)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::{HostBuffer, Platform};

    #[test]
    fn a_page_is_mapped_once_and_only_while_it_is_used() {
        let (device, doorbells) = (Platform::Cpu.device(0).unwrap(), Doorbells::default());
        let page = HostBuffer::new(&device, rustix::param::page_size()).unwrap();
        // SAFETY: the page outlives both mappings.
        let [first, second] = [(); 2].map(|()| unsafe { doorbells.map(&device, page.address() as usize) }.unwrap());
        assert!(Arc::ptr_eq(&first, &second));
        assert_eq!(Arc::strong_count(&first), 2);
    }
}
