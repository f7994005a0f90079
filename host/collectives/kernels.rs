//! The compiled kernels: linked in for the CPU, and embedded code objects for GPUs.

use std::ffi::{CStr, c_void};

use symlane_device_api::collectives::{Collective, CollectiveLaunch, Form, MessageLaunch, SmallSumLaunch};
use symlane_device_api::comm::RESOURCE_UNIT;
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::host_api::{DataType, RedOp};
use symlane_device_api::kernel::Kernel as CpuKernel;
use symlane_device_api::one_sided::{PutLaunch, WaitLaunch};

use super::forms::has_shares;
use crate::base::error::{Error, Result};
use crate::driver::{Aligned, Device, Function, Launch, Module, Platform, StreamRef, launch_exported};

/// These are empty in a build that had no compiler for their platform.
static HIP_CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/collectives.hip.bin")));
static CUDA_CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/collectives.cuda.bin")));

/// The blocks of a launch, and the threads of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Grid {
    pub blocks: u32,
    pub threads: u32,
}

pub(super) struct Kernels {
    small_sum: Kernel,
    low_latency: Kernel,
    with_barriers: Kernel,
    across_teams: Kernel,
    in_one_round: Kernel,
    send_and_receive: Kernel,
    send_and_receive_for_several: Kernel,
    put_and_signal: Kernel,
    await_signals: Kernel,
}

impl Kernels {
    pub(super) fn load(device: &Device) -> Result<Self> {
        match device.platform() {
            Platform::Cpu => Self::linked().ok_or_else(|| not_built("cpu", "a C++ compiler (set CXX)")),
            Platform::Hip => Self::embedded(device, &HIP_CODE.0, "hip", "ROCm (set ROCM_PATH)"),
            Platform::Cuda => Self::embedded(device, &CUDA_CODE.0, "cuda", "nvcc (set CUDA_HOME)"),
        }
    }

    fn embedded(device: &Device, code: &'static [u8], platform: &str, compiler: &str) -> Result<Self> {
        if code.is_empty() {
            return Err(not_built(platform, compiler));
        }
        let module = Module::load_embedded(device, code)?;
        let kernel = |name: &CStr| module.function(name).map(Kernel::Gpu);
        Ok(Self {
            small_sum: kernel(c"symlaneSmallSum")?,
            low_latency: kernel(c"symlaneCollectiveLowLatency")?,
            with_barriers: kernel(c"symlaneCollectiveWithBarriers")?,
            across_teams: kernel(c"symlaneCollectiveAcrossTeams")?,
            in_one_round: kernel(c"symlaneCollectiveInOneRound")?,
            send_and_receive: kernel(c"symlaneSendAndReceive")?,
            send_and_receive_for_several: kernel(c"symlaneSendAndReceiveForSeveral")?,
            put_and_signal: kernel(c"symlanePutAndSignal")?,
            await_signals: kernel(c"symlaneAwaitSignals")?,
        })
    }

    #[cfg(cpu_kernels)]
    fn linked() -> Option<Self> {
        // SAFETY: kernels/collectives.hip exports these, as constants.
        unsafe extern "C" {
            safe static symlane_kernel_symlaneSmallSum: CpuKernel;
            safe static symlane_kernel_symlaneCollectiveLowLatency: CpuKernel;
            safe static symlane_kernel_symlaneCollectiveWithBarriers: CpuKernel;
            safe static symlane_kernel_symlaneCollectiveAcrossTeams: CpuKernel;
            safe static symlane_kernel_symlaneCollectiveInOneRound: CpuKernel;
            safe static symlane_kernel_symlaneSendAndReceive: CpuKernel;
            safe static symlane_kernel_symlaneSendAndReceiveForSeveral: CpuKernel;
            safe static symlane_kernel_symlanePutAndSignal: CpuKernel;
            safe static symlane_kernel_symlaneAwaitSignals: CpuKernel;
        }
        Some(Self {
            small_sum: Kernel::Cpu(&symlane_kernel_symlaneSmallSum),
            low_latency: Kernel::Cpu(&symlane_kernel_symlaneCollectiveLowLatency),
            with_barriers: Kernel::Cpu(&symlane_kernel_symlaneCollectiveWithBarriers),
            across_teams: Kernel::Cpu(&symlane_kernel_symlaneCollectiveAcrossTeams),
            in_one_round: Kernel::Cpu(&symlane_kernel_symlaneCollectiveInOneRound),
            send_and_receive: Kernel::Cpu(&symlane_kernel_symlaneSendAndReceive),
            send_and_receive_for_several: Kernel::Cpu(&symlane_kernel_symlaneSendAndReceiveForSeveral),
            put_and_signal: Kernel::Cpu(&symlane_kernel_symlanePutAndSignal),
            await_signals: Kernel::Cpu(&symlane_kernel_symlaneAwaitSignals),
        })
    }

    #[cfg(not(cpu_kernels))]
    fn linked() -> Option<Self> {
        None
    }

    /// # Safety
    /// The buffers that `argument` names must stay valid until the stream has passed the kernel.
    pub(super) unsafe fn collective(&self, stream: &StreamRef, grid: Grid, argument: &CollectiveLaunch) -> Result<()> {
        // SAFETY: each kernel takes the one argument that it gets, and the caller vouches for its buffers.
        unsafe {
            match argument.form {
                Form::LOW_LATENCY if is_small_sum(argument) => {
                    self.small_sum.launch(stream, grid, &small_sum(argument))
                }
                Form::LOW_LATENCY => self.low_latency.launch(stream, grid, argument),
                _ if is_one_round(argument) => self.in_one_round.launch(stream, grid, argument),
                _ if argument.comm.lsa_size < argument.comm.n_ranks => self.across_teams.launch(stream, grid, argument),
                _ => self.with_barriers.launch(stream, grid, argument),
            }
        }
    }

    /// # Safety
    /// As for [`Self::collective`].
    pub(super) unsafe fn messages(&self, stream: &StreamRef, grid: Grid, argument: &MessageLaunch) -> Result<()> {
        let kernel = if argument.n_members == 1 { &self.send_and_receive } else { &self.send_and_receive_for_several };
        // SAFETY: both kernels take this one argument, and the caller vouches for its buffers.
        unsafe { kernel.launch(stream, grid, argument) }
    }

    /// # Safety
    /// As for [`Self::collective`].
    pub(super) unsafe fn puts(&self, stream: &StreamRef, grid: Grid, argument: &PutLaunch) -> Result<()> {
        // SAFETY: the kernel takes this one argument, and the caller vouches for its buffers.
        unsafe { self.put_and_signal.launch(stream, grid, argument) }
    }

    /// # Safety
    /// As for [`Self::collective`].
    pub(super) unsafe fn waits(&self, stream: &StreamRef, grid: Grid, argument: &WaitLaunch) -> Result<()> {
        // SAFETY: as above.
        unsafe { self.await_signals.launch(stream, grid, argument) }
    }
}

/// Whether `symlaneCollectiveInOneRound` serves a call. Peers cannot tell it from the general kernel.
fn is_one_round(CollectiveLaunch { comm, handle, call, form, block_bytes, operator, .. }: &CollectiveLaunch) -> bool {
    let has_two_shots = *form == Form::TWO_SHOT && has_shares(call.kind);
    let is_staged_rail = comm.lsa_size == 1 && comm.gin.neighbours.0 == 0 && handle.pinned.0 != 0;
    is_staged_rail
        && !has_two_shots
        && operator.scales == 0
        && call.bytes.min(*block_bytes) <= handle.chunk_bytes.into()
}

/// Whether kernels/small_sum.h serves a call. Ranks that agree on the call come to the same answer.
fn is_small_sum(launch: &CollectiveLaunch) -> bool {
    let epoch_bytes = u64::from(launch.handle.ll.n_slots) / launch.comm.n_ranks as u64 * size_of::<u64>() as u64;
    launch.call.kind == Collective::ALL_REDUCE
        && (launch.operator.op, launch.operator.scales) == (RedOp::SUM, 0)
        && [DataType::FLOAT32, DataType::BFLOAT16, DataType::FLOAT16].contains(&launch.data_type)
        && (1..=epoch_bytes).contains(&launch.call.bytes.min(launch.block_bytes))
}

fn small_sum(launch: &CollectiveLaunch) -> SmallSumLaunch {
    let CollectiveLaunch { signature, call, data_type, comm, handle, .. } = *launch;
    SmallSumLaunch {
        signature,
        input: call.input.data,
        output: call.output.data,
        buffer: DevicePtr::new(comm.resource_base.0 + u64::from(handle.buf_handle.0) * RESOURCE_UNIT as u64),
        watch: comm.watch,
        bytes: call.bytes as u32,
        block_bytes: launch.block_bytes as u32,
        data_type,
        rank: comm.rank,
        ranks: comm.n_ranks,
        stride_shift: comm.resource_stride_shift,
        ll: handle.ll,
        staging_offset: handle.staging_offset as u32,
        staging_bytes: handle.staging_bytes as u32,
        unused: 0,
    }
}

fn not_built(platform: &str, compiler: &str) -> Error {
    Error::invalid_usage(format!(
        "this symlane was built without a compiler for the {platform} platform, so it has no collectives for it; \
         build it again with {compiler}, or call symlane/collectives.h from a kernel of your own"
    ))
}

enum Kernel {
    Gpu(Function),
    #[cfg_attr(not(cpu_kernels), expect(dead_code))]
    Cpu(&'static CpuKernel),
}

impl Kernel {
    /// # Safety
    /// `argument` must be the kernel's only parameter, and the kernel sound with it.
    unsafe fn launch<T>(&self, stream: &StreamRef, grid: Grid, argument: &T) -> Result<()> {
        let mut arguments = [std::ptr::from_ref(argument).cast_mut().cast::<c_void>()];
        let shape = Launch::new([grid.blocks, 1, 1], [grid.threads, 1, 1]);
        match self {
            // SAFETY: the same promise.
            Self::Gpu(function) => unsafe { function.launch(stream, &shape, &arguments) },
            // SAFETY: the same promise.
            Self::Cpu(kernel) => unsafe { launch_exported(kernel, stream, &shape, &mut arguments) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::ErrorKind;

    #[test]
    fn a_build_without_the_compiler_says_what_it_lacked() {
        let device = Platform::Cpu.device(0).unwrap();
        let error = Kernels::embedded(&device, &[], "cuda", "nvcc").err().unwrap();
        assert_eq!(error.kind(), ErrorKind::InvalidUsage);
        assert!(error.message().contains("without a compiler for the cuda platform"), "{error}");
    }
}
