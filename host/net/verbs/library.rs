//! libibverbs, opened at run time.

use std::sync::LazyLock;

use symlane_sys::{verbs, verbs_dmabuf};

use crate::base::error::{Error, Result};
use crate::net::library::keeping_signal_handlers;

pub(super) struct Library {
    pub functions: verbs::Table,
    /// Older versions lack it.
    pub dmabuf: Option<verbs_dmabuf::Table>,
}

pub(super) fn library() -> Result<&'static Library> {
    const NAME: &str = "libibverbs.so.1";
    static LIBRARY: LazyLock<Result<Library>> = LazyLock::new(|| {
        // SAFETY: the tables were generated from this library's header.
        keeping_signal_handlers(|| unsafe {
            verbs::Table::new(NAME).map(|functions| Library { functions, dmabuf: verbs_dmabuf::Table::new(NAME).ok() })
        })
        .map_err(|error| Error::system(format!("{error}; install rdma-core (libibverbs and its providers)")))
    });
    LIBRARY.as_ref().map_err(Error::clone)
}
