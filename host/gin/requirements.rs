//! What a device communicator asks of GIN.

/// Which peers GIN can address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connection {
    /// No peer: kernels do not use GIN.
    #[default]
    None,
    /// Every rank.
    Full,
    /// The ranks that have the caller's place in their LSA team.
    Rail,
}

#[derive(Clone, Debug)]
pub(crate) struct GinRequirements {
    pub connection: Connection,
    /// A hint.
    pub contexts: usize,
    pub signals: usize,
    pub counters: usize,
    pub rail_barriers: usize,
    pub world_barriers: usize,
    /// Each also takes an LSA barrier, and within one team nothing else.
    pub hybrid_barriers: usize,
    pub exclusive_contexts: bool,
    /// 0 leaves it to the library.
    pub queue_depth: usize,
    /// The library's own device communicator, which may never be used.
    pub dormant: bool,
}

impl Default for GinRequirements {
    fn default() -> Self {
        Self {
            connection: Connection::None,
            contexts: 4,
            signals: 0,
            counters: 0,
            rail_barriers: 0,
            world_barriers: 0,
            hybrid_barriers: 0,
            exclusive_contexts: false,
            queue_depth: 0,
            dormant: false,
        }
    }
}
