//! The host's side of device waits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use symlane_device_api::watch::{Board, Watch};

use crate::bootstrap::Mesh;
use crate::comm::Failure;
use crate::driver::{Device, DeviceBuffer, HostBuffer};
use crate::error::Result;
use crate::settings::Settings;

pub(crate) struct Watchdog {
    watch: DeviceBuffer,
    _board: Arc<HostBuffer>,
}

impl Watchdog {
    pub(crate) fn start(_: &Arc<Mesh>, failure: &Arc<Failure>, device: &Device, _: &Settings) -> Result<Self> {
        let board = Arc::new(HostBuffer::new(device, size_of::<Board>())?);
        let mut bytes = vec![0; size_of::<Watch>()];
        bytes[..8].copy_from_slice(&board.address().to_ne_bytes());
        let watch = DeviceBuffer::holding(device, &bytes)?;
        let shared = board.clone();
        // SAFETY: `failed` is the board's first word.
        failure.on_failure(Box::new(move |_| unsafe { AtomicU64::from_ptr(shared.as_ptr().cast()) }.store(1, Ordering::Release)));
        Ok(Self { watch, _board: board })
    }

    pub(crate) fn device_address(&self) -> u64 {
        self.watch.address()
    }
}
