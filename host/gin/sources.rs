//! Chaos mode's look at the sources of puts: to read them early, and to notice that a kernel has reused them too soon.

use std::collections::BTreeMap;

use super::command::Command;
use crate::base::error::{Error, Result};
use crate::driver::Device;
use crate::net::{Op, Place, Region, RegionId};

pub(super) struct Sources<'a> {
    pub device: &'a Device,
    pub regions: &'a BTreeMap<RegionId, Region>,
}

impl Sources<'_> {
    const MAX_SNAPSHOT_BYTES: u64 = 4096;

    /// The data of a small put.
    pub(super) fn snapshot(&self, command: Command) -> Result<Option<Vec<u8>>> {
        match command.op() {
            Some(Op::PutInline { bytes, len, .. }) => Ok(Some(bytes[..len.into()].to_vec())),
            Some(Op::Put { from, len, .. }) if len <= Self::MAX_SNAPSHOT_BYTES => {
                self.check_unchanged(command)?;
                let mut data = vec![0; len as usize];
                Ok(self.read(from, &mut data)?.then_some(data))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn check_unchanged(&self, command: Command) -> Result<()> {
        let Some(Op::Put { from, len, .. }) = command.op() else { return Ok(()) };
        let mut first_bytes = [0; 8];
        if !self.read(from, &mut first_bytes[..len.min(8) as usize])? || command.had_source(first_bytes) {
            return Ok(());
        }
        Err(Error::invalid_usage(format!(
            "chaos: the source of a put of {len} bytes to rank {} changed before the put had read it: call flush, or \
             wait for the put's counter, before reusing the source",
            command.peer()
        )))
    }

    /// Returns false for a range outside every window, which the transport will refuse.
    fn read(&self, from: Place, data: &mut [u8]) -> Result<bool> {
        let region = self.regions.get(&from.region).filter(|region| from.offset + data.len() as u64 <= region.len);
        let Some(address) = region.map(|region| region.address as u64 + from.offset) else { return Ok(false) };
        if self.device.host_can_access() {
            for (byte, address) in data.iter_mut().zip(address..) {
                // SAFETY: the byte lies in a registered region. A wrong kernel may be writing it, hence volatile.
                *byte = unsafe { (address as *const u8).read_volatile() };
            }
        } else {
            // SAFETY: the range lies in a registered region.
            unsafe { self.device.download(data, address) }?;
        }
        Ok(true)
    }
}
