//! The switch between stacks. It saves only the registers that a callee must keep, and makes no system call.

use std::arch::naked_asm;

/// A suspended fiber: the top of its stack, where its registers lie.
pub(super) type Context = *mut usize;

/// Where a new fiber begins.
pub(super) type Entry = extern "C" fn() -> !;

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("the CPU platform can switch stacks only on x86-64 and AArch64");

/// Words in a saved context, and the places of the entry point and of the return address among them.
const FRAME: (usize, usize, usize) = if cfg!(target_arch = "x86_64") { (7, 4, 6) } else { (20, 0, 11) };

/// Makes a context that calls `entry` on the stack that ends at `top`.
///
/// # Safety
/// `top` must be aligned to 16 bytes, and end a stack that nothing else uses.
pub(super) unsafe fn prepare(top: *mut u8, entry: Entry) -> Context {
    let (words, entry_word, return_word) = FRAME;
    // SAFETY: the frame lies inside the stack. Its zeroed frame pointer ends the chain for profilers.
    unsafe {
        let frame = top.cast::<usize>().sub(words);
        frame.write_bytes(0, words);
        frame.add(entry_word).write(entry as usize);
        frame.add(return_word).write(begin as *const () as usize);
        frame
    }
}

/// Suspends the caller into `*from` and resumes `to`.
///
/// # Safety
/// `to` must be a context of this OS thread that has not been resumed since it was saved or prepared.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub(super) unsafe extern "C" fn switch(from: *mut Context, to: Context) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov [rdi], rsp",
        "mov rsp, rsi",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

/// A fiber's outermost frame. The undefined return address tells debuggers and the unwinder to stop here.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn begin() {
    naked_asm!(".cfi_startproc", ".cfi_undefined rip", "call rbx", "ud2", ".cfi_endproc")
}

/// Suspends the caller into `*from` and resumes `to`.
///
/// # Safety
/// `to` must be a context of this OS thread that has not been resumed since it was saved or prepared.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub(super) unsafe extern "C" fn switch(from: *mut Context, to: Context) {
    naked_asm!(
        "sub sp, sp, #160",
        "stp x19, x20, [sp, #0]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]",
        "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]",
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]",
        "mov x2, sp",
        "str x2, [x0]",
        "mov sp, x1",
        "ldp x19, x20, [sp, #0]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]",
        "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]",
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]",
        "add sp, sp, #160",
        "ret",
    )
}

/// A fiber's outermost frame. The undefined return address tells debuggers and the unwinder to stop here.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn begin() {
    naked_asm!(".cfi_startproc", ".cfi_undefined x30", "blr x19", "brk #1", ".cfi_endproc")
}
