//! The compiled kernels: linked in for the CPU, and embedded code objects for GPUs.

use std::ffi::{CString, c_void};

use symlane_device_api::collectives::{
    CollectiveLaunch, CollectivesHandle, FEW_MESSAGES, FewMessagesLaunch, Form, Member, Message, MessageLaunch,
    PacketLaunch, ShortMessageLaunch, TeamView,
};
use symlane_device_api::comm::{DevComm, RESOURCE_UNIT};
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::host_api::{DataType, RedOp};
use symlane_device_api::kernel::Kernel as CpuKernel;
use symlane_device_api::one_sided::{PutLaunch, WaitLaunch};

use super::forms::{has_shares, reduces};
use super::grid::{Grid, MOST_THAT_ADMIT, PACKET_BYTES, Plan};
use crate::base::error::{Error, Result};
use crate::driver::{Aligned, Device, Function, Launch, Module, Platform, StreamRef, launch_exported};

/// These are empty in a build that had no compiler for their platform.
static HIP_CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/collectives.hip.bin")));
static CUDA_CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/collectives.cuda.bin")));

/// Names each kernel of kernels/collectives.hip once.
macro_rules! kernels {
    ($($field:ident: $name:literal,)*) => {
        pub(super) struct Kernels {
            $($field: Kernel,)*
        }

        impl Kernels {
            fn from_module(module: &Module) -> Result<Self> {
                let kernel = |name: &str| -> Result<Kernel> {
                    let function = module.function(&CString::new(name).expect("a name has no NUL"))?;
                    Ok(Kernel::Gpu { function, can_start_early: function.can_start_early()? })
                };
                Ok(Self { $($field: kernel($name)?,)* })
            }

            #[cfg(cpu_kernels)]
            fn linked() -> Option<Self> {
                Some(Self { $($field: {
                    // SAFETY: the file exports it, as a constant.
                    unsafe extern "C" {
                        #[link_name = concat!("symlane_kernel_", $name)]
                        safe static KERNEL: CpuKernel;
                    }
                    Kernel::Cpu(&KERNEL)
                },)* })
            }
        }
    };
}

kernels! {
    copy_in_packets: "symlaneCopyInPackets",
    sum_in_packets: "symlaneSumInPackets",
    reduce_in_packets: "symlaneReduceInPackets",
    copy_in_team: "symlaneCopyInTeam",
    sum_floats_in_team: "symlaneSumFloatsInTeam",
    sum_bfloats_in_team: "symlaneSumBfloatsInTeam",
    reduce_in_team: "symlaneReduceInTeam",
    across_teams: "symlaneCollectiveAcrossTeams",
    many_teams: "symlaneCollectiveAmongManyTeams",
    in_one_round: "symlaneCollectiveInOneRound",
    short_messages: "symlaneSendAndReceiveInPackets",
    few_messages: "symlaneSendAndReceive",
    any_messages: "symlaneSendAndReceiveMany",
    put_and_signal: "symlanePutAndSignal",
    await_signals: "symlaneAwaitSignals",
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
        Self::from_module(&Module::load_embedded(device, code)?)
    }

    #[cfg(not(cpu_kernels))]
    fn linked() -> Option<Self> {
        None
    }

    /// # Safety
    /// The buffers that `argument` names must stay valid until the stream has passed the kernel.
    pub(super) unsafe fn collective(&self, stream: &StreamRef, plan: &Plan, argument: &CollectiveLaunch) -> Result<()> {
        let CollectiveLaunch { call, operator, data_type, comm, .. } = argument;
        let summed = Some(*data_type).filter(|_| (operator.op, operator.scales, call.bias.0) == (RedOp::SUM, 0, 0));
        let kernel = match (plan.form, summed) {
            _ if argument.handle.turn_bytes != 0 => &self.many_teams,
            _ if is_one_round(argument) => &self.in_one_round,
            _ if comm.lsa_size < comm.n_ranks => &self.across_teams,
            (Form::LOW_LATENCY, _) if !reduces(call.kind) => &self.copy_in_packets,
            (Form::LOW_LATENCY, Some(DataType::FLOAT32 | DataType::BFLOAT16 | DataType::FLOAT16)) => {
                &self.sum_in_packets
            }
            (Form::LOW_LATENCY, _) => &self.reduce_in_packets,
            _ if !reduces(call.kind) => &self.copy_in_team,
            (_, Some(DataType::FLOAT32)) => &self.sum_floats_in_team,
            (_, Some(DataType::BFLOAT16)) => &self.sum_bfloats_in_team,
            _ => &self.reduce_in_team,
        };
        // SAFETY: each kernel takes the one argument that it gets, and the caller vouches for its buffers.
        unsafe {
            match plan.form {
                Form::LOW_LATENCY => kernel.launch(stream, plan.grid, &in_packets(argument, plan)),
                _ => kernel.launch(stream, plan.grid, argument),
            }
        }
    }

    /// `first` is the first of the launch's members.
    ///
    /// # Safety
    /// As for [`Self::collective`].
    pub(super) unsafe fn messages(
        &self,
        stream: &StreamRef,
        grid: Grid,
        first: &Member,
        all: &MessageLaunch,
    ) -> Result<()> {
        let MessageLaunch { n_members, member_rows, row_blocks, n_messages, .. } = *all;
        let (&messages, _) = all.messages.split_first_chunk::<FEW_MESSAGES>().expect("few are fewer");
        let Member { comm, handle } = first;
        // SAFETY: each kernel takes the one argument that it gets, and the caller vouches for its buffers.
        unsafe {
            if n_members > 1 || n_messages as usize > FEW_MESSAGES {
                return self.any_messages.launch(stream, Grid { starts_early: false, ..grid }, all);
            }
            if member_rows < n_messages
                || !messages[..n_messages as usize].iter().all(|message| is_short(message, handle))
            {
                return self.few_messages.launch(
                    stream,
                    grid,
                    &FewMessagesLaunch { member: *first, row_blocks, n_messages, messages },
                );
            }
            let short = ShortMessageLaunch {
                team: team_view(comm, handle, grid),
                links_offset: handle.links_offset as u32,
                link_bytes: handle.link_bytes as u32,
                slot_bytes: handle.slot_bytes,
                link_packets: handle.link_packets,
                row_blocks,
                unused: 0,
                messages,
            };
            self.short_messages.launch(stream, grid, &short)
        }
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

/// Whether a message travels as packets, as `stripeOf` in kernels/messages.h decides.
fn is_short(message: &Message, handle: &CollectivesHandle) -> bool {
    message.bytes <= u64::from(message.stripes) * u64::from(handle.link_packets) * PACKET_BYTES
}

fn team_view(comm: &DevComm, handle: &CollectivesHandle, grid: Grid) -> TeamView {
    TeamView {
        buffer: DevicePtr::new(comm.resource_base.0 + u64::from(handle.buf_handle.0) * RESOURCE_UNIT as u64),
        watch: comm.watch,
        rank: comm.rank,
        ranks: comm.n_ranks,
        stride_shift: comm.resource_stride_shift,
        admits_next: (grid.starts_early && grid.blocks <= MOST_THAT_ADMIT).into(),
    }
}

/// The sizes fit, since the call fits in the boxes.
fn in_packets(launch: &CollectiveLaunch, plan: &Plan) -> PacketLaunch {
    let CollectiveLaunch { signature, call, data_type, operator, scalar, ref comm, ref handle, .. } = *launch;
    PacketLaunch {
        team: team_view(comm, handle, plan.grid),
        signature,
        input: call.input.data,
        output: call.output.data,
        bytes: call.bytes as u32,
        block_bytes: plan.block_bytes as u32,
        share_bytes: plan.share_bytes as u32,
        kind: call.kind,
        root: call.root,
        data_type,
        staging_offset: handle.staging_offset as u32,
        staging_bytes: handle.staging_bytes as u32,
        boxes_offset: handle.boxes_offset as u32,
        box_packets: handle.box_packets,
        operator,
        scalar,
    }
}

fn not_built(platform: &str, compiler: &str) -> Error {
    Error::invalid_usage(format!(
        "this symlane was built without a compiler for the {platform} platform, so it has no collectives for it; \
         build it again with {compiler}, or call symlane/collectives.h from a kernel of your own"
    ))
}

enum Kernel {
    Gpu {
        function: Function,
        can_start_early: bool,
    },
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
            Self::Gpu { function, can_start_early } => unsafe {
                function.launch(
                    stream,
                    &Launch { starts_early: grid.starts_early && *can_start_early, ..shape },
                    &arguments,
                )
            },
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
