//! Fault injection for the project's own tests. Without the feature `fault-injection`, every hook is a constant.

#[cfg(feature = "fault-injection")]
mod plan;

#[cfg(feature = "fault-injection")]
pub(crate) use plan::{knob, step};

#[cfg(not(feature = "fault-injection"))]
#[inline(always)]
pub(crate) fn step(_name: &str) -> crate::base::error::Result<()> {
    Ok(())
}

#[cfg(not(feature = "fault-injection"))]
#[inline(always)]
pub(crate) fn knob<T: std::str::FromStr>(_name: &str) -> Option<T> {
    None
}
