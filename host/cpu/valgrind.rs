//! Valgrind's client requests, with which it follows the switches between stacks.

pub(super) fn is_running() -> bool {
    ask(0x1001, 0, 0) != 0
}

/// Returns the id for [`deregister_stack`].
pub(super) fn register_stack(bottom: usize, end: usize) -> usize {
    ask(0x1501, bottom, end)
}

pub(super) fn deregister_stack(id: usize) {
    ask(0x1502, id, 0);
}

/// Without Valgrind the instructions do nothing, and the answer is 0.
fn ask(request: usize, first: usize, second: usize) -> usize {
    let words = [request, first, second, 0, 0, 0];
    let mut answer = 0;
    // SAFETY: the rotations add up to whole turns, and the last instruction moves a register onto itself.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") answer, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61; orr x10, x10, x10",
            in("x4") words.as_ptr(), inout("x3") answer, options(nostack),
        );
    }
    answer
}
