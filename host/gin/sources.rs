//! Chaos mode's look at the sources of puts: to read them early, and to notice that a kernel has reused them too soon.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::command::Command;
use crate::base::error::{Error, Result};
use crate::driver::{CopyOp, Device, HostBuffer, racy};
use crate::mover::{Job, JobQueue, Mover, Use};
use crate::net::{Op, Place, Region, RegionId};

const MAX_SNAPSHOT_BYTES: u64 = 4096;

/// Reads device memory without a call that the driver could hold up.
pub(super) enum Reader {
    Direct(Device),
    /// The queue is dropped first, and waits for its jobs.
    Mover(JobQueue, HostBuffer),
}

impl Reader {
    /// It takes a queue of the copy engine's route, which chaos mode does not use.
    pub(super) fn new(device: &Device, mover: Option<&Arc<Mover>>) -> Result<Self> {
        let Some(mover) = mover else { return Ok(Self::Direct(*device)) };
        Ok(Self::Mover(mover.queue(Use::Copies)?, HostBuffer::new(device, MAX_SNAPSHOT_BYTES as usize)?))
    }

    /// # Safety
    /// The range must be device memory, and no longer than a snapshot.
    unsafe fn read(&mut self, from: u64, data: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise. A wrong kernel may be writing the range, hence the racy copy.
        unsafe {
            match self {
                Self::Direct(device) if !device.host_can_access() => device.download(data, from)?,
                Self::Direct(_) => racy::copy(data.as_mut_ptr(), from as _, data.len()),
                Self::Mover(queue, stage) => {
                    Job::copies(CopyOp { to: stage.address(), from, len: data.len() }).for_each(|job| queue.push(job));
                    queue.finish()?;
                    stage.as_ptr().copy_to_nonoverlapping(data.as_mut_ptr(), data.len());
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Sources<'a> {
    pub reader: Option<&'a mut Reader>,
    pub regions: &'a BTreeMap<RegionId, Region>,
}

impl Sources<'_> {
    /// The data of a small put.
    pub(super) fn snapshot(&mut self, command: Command) -> Result<Option<Vec<u8>>> {
        match command.op() {
            Some(Op::PutInline { bytes, len, .. }) => Ok(Some(bytes[..len.into()].to_vec())),
            Some(Op::Put { from, len, .. }) if len <= MAX_SNAPSHOT_BYTES => {
                self.check_unchanged(command)?;
                let mut data = vec![0; len as usize];
                Ok(self.read(from, &mut data)?.then_some(data))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn check_unchanged(&mut self, command: Command) -> Result<()> {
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
    fn read(&mut self, from: Place, data: &mut [u8]) -> Result<bool> {
        let region = self.regions.get(&from.region).filter(|region| from.offset + data.len() as u64 <= region.len);
        let (Some(region), Some(reader)) = (region, &mut self.reader) else { return Ok(false) };
        // SAFETY: the range lies in a registered region.
        unsafe { reader.read(region.address as u64 + from.offset, data) }.map(|()| true)
    }
}
