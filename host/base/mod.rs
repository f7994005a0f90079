//! What every other module may use: errors, a communicator's failure, settings, the log, groups, locks and clocks.

#[macro_use]
pub(crate) mod log;

pub(crate) mod descriptor_limit;
pub(crate) mod error;
pub(crate) mod failure;
pub(crate) mod faults;
pub(crate) mod group;
pub(crate) mod overlap;
pub(crate) mod random;
pub(crate) mod settings;
pub(crate) mod stopwatch;
pub(crate) mod sync;
pub(crate) mod waker;

/// For property tests, which must repeat exactly.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
