//! Launching the kernels that a build script compiled.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::Arc;

use symlane_device_api::ABI_HASH;
use symlane_device_api::kernel::{self as device_api, KernelPlatform};

use super::buffer::bytes_of;
use super::{Buffer, Element, Error, Owner, Platform, Result, Stream, named};
use crate::driver;

/// The [`Kernel`] that `SYMLANE_EXPORT_KERNEL(name)` exported from the code that your build script compiled.
///
/// Write `symlane::kernel!(all_reduce)`. A name that was not exported is an error when the program is linked. The crate
/// in `samples/rust` builds a kernel and launches it.
#[macro_export]
macro_rules! kernel {
    ($name:ident) => {{
        unsafe extern "C" {
            #[link_name = concat!("symlane_kernel_", stringify!($name))]
            static EXPORTED: u8;
        }
        // SAFETY: only SYMLANE_EXPORT_KERNEL defines symbols with this prefix.
        unsafe { $crate::Kernel::from_raw((&raw const EXPORTED).cast()) }
    }};
}

/// A compiled kernel: see [`kernel!`] and [`Stream::launch`].
#[derive(Clone, Copy)]
pub struct Kernel(&'static device_api::Kernel);

impl Kernel {
    /// A kernel from the address of its `symlane_kernel_NAME` symbol, as in a library opened at run time.
    ///
    /// # Safety
    /// `exported` must be such an address, and its code must stay loaded.
    pub unsafe fn from_raw(exported: *const c_void) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { &*exported.cast() })
    }

    /// The name under which it was exported.
    pub fn name(&self) -> &'static str {
        // SAFETY: an exported kernel's name is a string literal.
        unsafe { CStr::from_ptr(self.0.name.cast()) }.to_str().unwrap_or("?")
    }

    /// The platform that it was compiled for.
    pub fn platform(&self) -> Platform {
        match self.0.platform {
            KernelPlatform::HIP => Platform::Hip,
            KernelPlatform::CUDA => Platform::Cuda,
            _ => Platform::Cpu,
        }
    }

    fn check(&self, platform: Platform, arguments: &[Passed<'_>]) -> Result<()> {
        if self.0.abi_hash != ABI_HASH {
            return Err(Error::invalid_usage(
                "the kernel was compiled with another version of symlane-headers than this symlane's",
            ));
        }
        // SAFETY: an exported kernel has a size for each parameter.
        let sizes = unsafe { std::slice::from_raw_parts(self.0.parameter_sizes, self.0.parameter_count as usize) };
        let differs = |at: &usize| sizes[*at] as usize != arguments[*at].bytes.len();
        let problem = if self.platform() != platform {
            format!("was compiled for {}, and the stream is on {platform}", self.platform())
        } else if sizes.len() != arguments.len() {
            format!("takes {} arguments, not {}", sizes.len(), arguments.len())
        } else if let Some(at) = (0..sizes.len()).find(differs) {
            format!("takes {} bytes as argument {}, not {}", sizes[at], at + 1, arguments[at].bytes.len())
        } else {
            return Ok(());
        };
        Err(Error::invalid_argument(format!("kernel {} {problem}", self.name())))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Kernel({} for {})", self.name(), self.platform())
    }
}

/// The shape of a launch.
///
/// ```
/// let flat = symlane::Launch::new(16, 512).shared_bytes(4096);
/// assert_eq!(flat, symlane::Launch::new_3d([16, 1, 1], [512, 1, 1]).shared_bytes(4096));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch(driver::Launch);

impl Launch {
    /// So many blocks of so many threads.
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self::new_3d([blocks, 1, 1], [threads, 1, 1])
    }

    /// The same in three dimensions.
    pub fn new_3d(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self(driver::Launch::new(grid, block))
    }

    /// Gives each block dynamic shared memory.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self(driver::Launch { shared_bytes, ..self.0 })
    }
}

/// What a kernel can take.
///
/// | Rust | parameter |
/// | --- | --- |
/// | an [`Element`] | the same type, by value |
/// | [`Buffer<T>`] | `T*` |
/// | [`Window<T>`](super::Window) | `ncclWindow_t` |
/// | [`DevComm`](super::DevComm) | `ncclDevComm` |
/// | [`Team`](super::Team) | `ncclTeam` |
/// | [`Handle`](super::Handle) | the handle that its [`Ticket`](super::Ticket) asked for |
pub trait KernelArg {
    #[doc(hidden)]
    fn pass(&self) -> Passed<'_>;
}

/// An argument's bytes, and what must live while a kernel has them. It has no public name, which seals the trait.
pub struct Passed<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) owner: Option<&'a Arc<Owner>>,
}

impl<'a> Passed<'a> {
    pub(crate) fn new<T: Element>(value: &'a T, owner: Option<&'a Arc<Owner>>) -> Self {
        Self { bytes: bytes_of(std::slice::from_ref(value)), owner }
    }
}

impl<T: Element> KernelArg for T {
    fn pass(&self) -> Passed<'_> {
        Passed::new(self, None)
    }
}

impl<T: Element> KernelArg for Buffer<T> {
    fn pass(&self) -> Passed<'_> {
        Passed::new(&self.address, Some(&self.owner))
    }
}

impl Stream {
    /// Queues a kernel, and makes the stream's device current. The number and sizes of the arguments are checked, and
    /// the buffers, windows and device communicators among them live until the stream is synchronised.
    ///
    /// # Safety
    /// Each argument must have its parameter's type, and the kernel must stay within the memory that they give it.
    /// If the stream is one of a [`Graph`](super::Graph)'s, that must hold whenever the graph runs.
    pub unsafe fn launch(&self, kernel: &Kernel, shape: Launch, arguments: &[&dyn KernelArg]) -> Result<()> {
        named("Stream::launch", || {
            let arguments: Vec<Passed<'_>> = arguments.iter().map(|argument| argument.pass()).collect();
            kernel.check(self.device().platform(), &arguments)?;
            self.inner.device().make_current()?;
            let mut pointers: Vec<*mut c_void> = arguments.iter().map(|passed| passed.bytes.as_ptr() as _).collect();
            // SAFETY: there is a value of the right size for each parameter, and the caller vouches for the rest.
            unsafe { driver::launch_exported(kernel.0, &self.inner, &shape.0, &mut pointers) }?;
            arguments.iter().filter_map(|passed| passed.owner).for_each(|owner| self.hold(owner));
            Ok(())
        })
    }
}
