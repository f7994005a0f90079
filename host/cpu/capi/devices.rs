//! Calls about devices.

use symlane_device_api::cpu_runtime::{Code, Limit};

use super::output;
use crate::cpu::device::Device;
use crate::cpu::{Failure, Result, current_device, device_count, set_device, synchronize_device};

fn device_with(limit: Limit) -> Result<&'static Device> {
    if limit != Limit::STACK_SIZE {
        return Err(Failure::new(Code::UNSUPPORTED_LIMIT, "the CPU platform's only limit is the stack size"));
    }
    Device::current()
}

host_calls! {
    symlane_cpu_check_device is symlane_cpu_check_device(device: i32) {
        Device::get(device as usize).map(drop)
    }

    symlane_hipGetDeviceCount is hipGetDeviceCount(count: *mut i32) {
        // SAFETY: the caller's place for the result.
        unsafe { output(count, || Ok(device_count()? as i32)) }
    }

    symlane_hipGetDevice is hipGetDevice(device: *mut i32) {
        // SAFETY: the caller's place for the result.
        unsafe { output(device, || Ok(Device::current()?.index as i32)) }
    }

    symlane_hipSetDevice is hipSetDevice(device: i32) {
        set_device(device as usize)
    }

    symlane_hipDeviceSynchronize is hipDeviceSynchronize() {
        synchronize_device(current_device())
    }

    symlane_hipDeviceReset is hipDeviceReset() {
        Device::current().map(Device::reset)
    }

    symlane_hipDeviceGetLimit is hipDeviceGetLimit(value: *mut usize, limit: Limit) {
        // SAFETY: the caller's place for the result.
        unsafe { output(value, || Ok(device_with(limit)?.stack_limit())) }
    }

    symlane_hipDeviceSetLimit is hipDeviceSetLimit(limit: Limit, value: usize) {
        device_with(limit)?.raise_stack_limit(value)
    }

    symlane_hipDeviceCanAccessPeer is hipDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) {
        let differ = Device::get(device as usize)?.index != Device::get(peer as usize)?.index;
        // SAFETY: the caller's place for the result.
        unsafe { output(can, || Ok(differ.into())) }
    }

    symlane_hipMemGetInfo is hipMemGetInfo(available: *mut usize, total: *mut usize) {
        let memory = rustix::system::sysinfo();
        let bytes = |units| Ok(units as usize * memory.mem_unit as usize);
        // SAFETY: the caller's places for the results.
        unsafe {
            output(available, || bytes(memory.freeram))?;
            output(total, || bytes(memory.totalram))
        }
    }
}
