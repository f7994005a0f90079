//! Host-launched collectives.

#[derive(Default)]
pub(crate) struct CommState;

pub(crate) fn init(_: &std::sync::Arc<crate::comm::Comm>) -> crate::Result<()> {
    Ok(())
}

impl CommState {
    pub(crate) fn shutdown(&self) {}
}
