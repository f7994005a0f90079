//! The limit on open file descriptors.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Raises the soft limit to the hard one, as NCCL does, and tells whether it is now higher. Each peer takes a few
/// descriptors and each allocation may take one, while the usual soft limit is 1024.
pub(crate) fn raise() -> bool {
    let limit = getrlimit(Resource::Nofile);
    limit.current != limit.maximum && setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).is_ok()
}
