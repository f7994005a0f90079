//! Multicast objects, on GPUs behind an NVLink switch.

use super::{Cuda, sys};
use crate::driver::backend::{Handle, MulticastDriver};
use crate::driver::library::call;
use crate::error::Result;

fn properties(members: usize, size: usize) -> sys::CUmulticastObjectProp {
    let handle_types = sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR.into();
    sys::CUmulticastObjectProp { numDevices: members as u32, size, handleTypes: handle_types, flags: 0 }
}

impl MulticastDriver for Cuda {
    fn granularity(&self, device: usize, members: usize) -> Result<usize> {
        let _entered = self.enter(device)?;
        let (properties, mut unit) = (properties(members, 0), 0);
        // The recommended unit is hundreds of megabytes, which no window would be aligned to.
        call!(self, cuMulticastGetGranularity(&mut unit, &properties, sys::CU_MULTICAST_GRANULARITY_MINIMUM))?;
        Ok(unit)
    }

    fn create(&self, device: usize, members: usize, size: usize) -> Result<Handle> {
        let _entered = self.enter(device)?;
        let mut object = 0;
        call!(self, cuMulticastCreate(&mut object, &properties(members, size)))?;
        Ok(object as Handle)
    }

    fn add_device(&self, device: usize, object: Handle) -> Result<()> {
        let _entered = self.enter(device)?;
        let device = self.device(device)?;
        call!(self, cuMulticastAddDevice(object as _, device))
    }

    fn bind(&self, device: usize, object: Handle, memory: Handle, offset: usize, size: usize) -> Result<()> {
        let _entered = self.enter(device)?;
        call!(self, cuMulticastBindMem(object as _, 0, memory as _, offset, size, 0))
    }

    fn unbind(&self, device: usize, object: Handle, size: usize) -> Result<()> {
        let _entered = self.enter(device)?;
        let device = self.device(device)?;
        call!(self, cuMulticastUnbind(object as _, device, 0, size))
    }
}
