//! Multicast objects, on GPUs behind an NVLink switch.

use std::ops::Range;

use super::{Cuda, sys};
use crate::base::error::Result;
use crate::driver::backend::{Handle, MulticastDriver};
use crate::driver::library::on;

fn properties(members: usize, size: usize) -> sys::CUmulticastObjectProp {
    let handle_types = sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR.into();
    sys::CUmulticastObjectProp { numDevices: members as u32, size, handleTypes: handle_types, flags: 0 }
}

impl MulticastDriver for Cuda {
    fn granularity(&self, device: usize, members: usize) -> Result<usize> {
        let (properties, mut unit) = (properties(members, 0), 0);
        // The recommended unit is hundreds of megabytes, which no window would be aligned to.
        on!(self, cuMulticastGetGranularity(&mut unit, &properties, sys::CU_MULTICAST_GRANULARITY_MINIMUM), device)?;
        Ok(unit)
    }

    fn create(&self, device: usize, members: usize, size: usize) -> Result<Handle> {
        let mut object = 0;
        on!(self, cuMulticastCreate(&mut object, &properties(members, size)), device)?;
        Ok(object as Handle)
    }

    fn add_device(&self, device: usize, object: Handle) -> Result<()> {
        let handle = self.device(device)?;
        on!(self, cuMulticastAddDevice(object as _, handle), device)
    }

    fn can_bind(&self, device: usize, memory: Handle) -> Result<bool> {
        let mut found = sys::CUmemAllocationProp::default();
        on!(self, cuMemGetAllocationPropertiesFromHandle(&mut found, memory as _), device)?;
        let is_here = (found.location.type_, found.location.id) == (sys::CU_MEM_LOCATION_TYPE_DEVICE, device as i32);
        Ok(is_here && found.requestedHandleTypes != sys::CU_MEM_HANDLE_TYPE_NONE)
    }

    fn bind(&self, device: usize, object: Handle, part: Range<usize>, memory: Handle, offset: usize) -> Result<()> {
        on!(self, cuMulticastBindMem(object as _, part.start, memory as _, offset, part.len(), 0), device)
    }

    fn unbind(&self, device: usize, object: Handle, part: Range<usize>) -> Result<()> {
        let handle = self.device(device)?;
        on!(self, cuMulticastUnbind(object as _, handle, part.start, part.len()), device)
    }
}
