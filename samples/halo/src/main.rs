//! Heat diffusion in one persistent kernel, which exchanges its own halos. The host only starts it and checks it.
//!
//! ```sh
//! cargo build -p symlane-halo
//! symlane run -n 4 target/debug/symlane-halo
//! symlane run -n 4 --lsa-size 1 target/debug/symlane-halo    # over the network
//! ```

use std::process::ExitCode;

use symlane::{Communicator, Connection, Launch, Requirements, Stream};

const BLOCKS: usize = 3;
/// In each block's strip.
const ROWS: usize = 6;
const COLUMNS: usize = 200;
/// In each launch.
const STEPS: usize = 25;
const LAUNCHES: usize = 2;

fn first_values(ranks: usize) -> Vec<f32> {
    (0..ranks * BLOCKS * ROWS * COLUMNS).map(|cell| (cell * 7919 % 1009) as f32).collect()
}

/// One step on the whole torus. It adds in the kernel's order, so the results are the same to the bit.
fn reference_step(cells: &[f32]) -> Vec<f32> {
    let rows = cells.len() / COLUMNS;
    let at = |y: usize, x: usize| cells[y % rows * COLUMNS + x % COLUMNS];
    let update = |y, x| (at(y + rows - 1, x) + at(y + 1, x) + at(y, x + COLUMNS - 1) + at(y, x + 1)) * 0.25;
    (0..cells.len()).map(|cell| update(cell / COLUMNS, cell % COLUMNS)).collect()
}

/// Where a block's own rows lie in the window at a step, as `Strips` in the kernel has it.
fn strip_in_window(block: usize, step: usize) -> std::ops::Range<usize> {
    let first = ((block * 2 + step % 2) * (ROWS + 2) + 1) * COLUMNS;
    first..first + ROWS * COLUMNS
}

fn strip_of(cells: &[f32], rank: usize, block: usize) -> &[f32] {
    &cells[(rank * BLOCKS + block) * ROWS * COLUMNS..][..ROWS * COLUMNS]
}

/// Whether this rank's part of the torus came out right.
fn diffuse() -> symlane::Result<bool> {
    let kernel = symlane::kernel!(diffuse);
    let comm = Communicator::from_env(kernel.platform())?;
    let needs = Requirements::new().gin(Connection::Full).contexts(1).signals(2 * BLOCKS).world_gin_barriers(BLOCKS);
    let dev_comm = comm.dev_comm(&needs)?;
    let window = comm.window::<f32>(BLOCKS * 2 * (ROWS + 2) * COLUMNS)?;
    let mut cells = first_values(comm.size());

    let stream = Stream::new(&comm.device())?;
    let [rows, columns, steps] = [ROWS, COLUMNS, STEPS].map(|size| size as u32);
    let shape = Launch::new(BLOCKS as u32, 128);
    let mut right = true;
    for _ in 0..LAUNCHES {
        for block in 0..BLOCKS {
            window.slice(strip_in_window(block, 0))?.write(strip_of(&cells, comm.rank(), block))?;
        }
        // SAFETY: these are the kernel's parameters, and the window has the size that they imply.
        unsafe { stream.launch(&kernel, shape, &[&dev_comm, &window, &rows, &columns, &steps])? };
        for _ in 0..STEPS {
            cells = reference_step(&cells);
        }
        stream.synchronize()?;
        let results = window.read()?;
        right &=
            (0..BLOCKS).all(|block| results[strip_in_window(block, STEPS)] == *strip_of(&cells, comm.rank(), block));
    }

    let verdict = if right { "PASSED" } else { "FAILED" };
    println!("rank {} of {}: {} steps: {verdict}", comm.rank(), comm.size(), LAUNCHES * STEPS);
    Ok(right)
}

fn main() -> ExitCode {
    match diffuse() {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::FAILURE
}
