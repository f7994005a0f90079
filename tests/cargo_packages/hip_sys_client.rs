//! Passes streams and pointers between hip-sys and symlane, in both directions. `mod.rs` builds it as a crate.

use hip_sys::hiprt::{hipError_t::hipSuccess, hipMemsetAsync, hipStreamCreateWithFlags, hipStreamDestroy};
use symlane::{Buffer, Device, Platform, Stream};

const NON_BLOCKING: u32 = 1;

fn main() -> symlane::Result<()> {
    let device = Device::new(Platform::Hip, 0)?;
    device.make_current()?;
    let (from, to) = (Buffer::<u8>::zeroed(&device, 3)?, Buffer::<u8>::zeroed(&device, 3)?);
    let mut theirs = std::ptr::null_mut();
    // SAFETY: the stream and the buffers outlive their uses, and every range is within its buffer.
    unsafe {
        assert_eq!(hipStreamCreateWithFlags(&mut theirs, NON_BLOCKING), hipSuccess);
        let stream = Stream::from_hip(&device, theirs)?;
        assert_eq!(hipMemsetAsync(from.as_hip()?, 7, 2, stream.as_hip()?), hipSuccess);
        stream.copy(&Buffer::from_hip(&device, from.as_hip()?, 3)?, &to)?;
        stream.synchronize()?;
        drop(stream);
        assert_eq!(hipStreamDestroy(theirs), hipSuccess);
    }
    println!("copied {:?}", to.read()?);
    println!("{}", Stream::new(&Device::new(Platform::Cpu, 0)?)?.as_hip().unwrap_err());
    Ok(())
}
