//! GIN on the host.

use std::sync::Arc;

use symlane_device_api::comm::DevComm;
use symlane_device_api::gin::WindowGin;

use crate::bootstrap::Mesh;
use crate::comm::{Comm, Failure};
use crate::dev_comm::Needs;
use crate::driver::Device;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::window::Window;

pub(crate) struct CommGin;
pub(crate) struct WindowGuard;
pub(crate) struct DevCommGuard;

pub(crate) fn resource_bytes(_: &Comm, _: &Needs) -> Result<usize> {
    Err(Error::invalid_usage("this build has no GIN"))
}

impl CommGin {
    pub(crate) fn new(_: &Arc<Mesh>, _: &Arc<Failure>, _: &Device, _: &Settings, _: usize) -> Result<Self> {
        Ok(Self)
    }

    pub(crate) fn gin_type(&self) -> u32 {
        0
    }

    pub(crate) fn register_window(&self, _: &Comm, _: u64, _: u64, _: &[u64]) -> Result<(WindowGin, WindowGuard)> {
        Ok((WindowGin::ZERO, WindowGuard))
    }

    pub(crate) fn create_dev_comm(&self, _: &Comm, _: &Needs, _: &Window, _: usize, _: &mut DevComm) -> Result<DevCommGuard> {
        Ok(DevCommGuard)
    }

    pub(crate) fn shutdown(&self) {}
}
