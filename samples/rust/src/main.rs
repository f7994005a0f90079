//! An all-reduce inside a kernel, launched from Rust.
//!
//! ```sh
//! cargo build -p symlane-sample
//! symlane run -n 4 target/debug/symlane-sample
//! ```

use std::process::ExitCode;

use symlane::{Communicator, Launch, Requirements, Stream};

const COUNT: usize = 100_003;
const BLOCKS: u32 = 4;

fn input_of(rank: usize, index: usize) -> u32 {
    (index * 7 + rank * 131) as u32
}

/// Whether every sum came out right.
fn all_reduce() -> symlane::Result<bool> {
    let kernel = symlane::kernel!(all_reduce);
    let comm = Communicator::from_env(kernel.platform())?;
    let dev_comm = comm.dev_comm(&Requirements::new().lsa_barriers(BLOCKS as usize))?;
    let values = comm.window::<u32>(COUNT)?;
    values.write(&(0..COUNT).map(|index| input_of(comm.rank(), index)).collect::<Vec<_>>())?;

    let stream = Stream::new(&comm.device())?;
    // SAFETY: these are the kernel's parameters, and it stays within the COUNT elements of the window.
    unsafe { stream.launch(&kernel, Launch::new(BLOCKS, 256), &[&dev_comm, &values, &COUNT])? };
    stream.synchronize()?;

    let team = comm.lsa_team();
    let first_peer = comm.rank() - team.rank();
    let expected = (0..COUNT).map(|index| (0..team.size()).map(|peer| input_of(first_peer + peer, index)).sum::<u32>());
    let right = values.read()?.into_iter().eq(expected);
    println!("rank {} of {}: {}", comm.rank(), comm.size(), if right { "PASSED" } else { "FAILED" });
    Ok(right)
}

fn main() -> ExitCode {
    match all_reduce() {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::FAILURE
}
