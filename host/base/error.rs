//! The one error type, shared by the Rust API and, through its kind, the C API.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure an [`Error`] is. Each kind is one of the C API's result codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The GPU driver refused a call (`ncclUnhandledCudaError`).
    Driver = 1,
    /// The operating system or a network library refused a call (`ncclSystemError`).
    System = 2,
    /// A bug in this library (`ncclInternalError`).
    Internal = 3,
    /// An argument or a setting makes no sense (`ncclInvalidArgument`).
    InvalidArgument = 4,
    /// The call is not allowed now, or the ranks disagree (`ncclInvalidUsage`).
    InvalidUsage = 5,
    /// Another rank failed, left or died (`ncclRemoteError`).
    Remote = 6,
    /// A wait outlasted its limit (`ncclTimeout`).
    Timeout = 8,
}

/// A failure, with the call that failed and the cause in plain words.
///
/// ```
/// use symlane::ErrorKind;
///
/// let error = "not an id".parse::<symlane::UniqueId>().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidArgument);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    call: Option<&'static str>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), call: None }
    }

    pub(crate) fn driver(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Driver, message)
    }

    pub(crate) fn system(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::System, message)
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub(crate) fn invalid_argument(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn invalid_usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidUsage, message)
    }

    pub(crate) fn remote(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Remote, message)
    }

    pub(crate) fn timeout(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Timeout, message)
    }

    /// Names the public call that failed. The outermost name wins, since that is the one the user wrote.
    pub(crate) fn in_call(self, call: &'static str) -> Self {
        Self { call: Some(call), ..self }
    }

    /// This error of `rank` as the other ranks see it.
    pub(crate) fn on_rank(&self, rank: usize) -> Self {
        let kind = if self.kind == ErrorKind::Timeout { ErrorKind::Timeout } else { ErrorKind::Remote };
        Self::new(kind, format!("rank {rank} failed: {}", self.message))
    }

    pub(crate) fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::internal(format!("a bug in symlane: {}", text.unwrap_or("a panic")))
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.kind == ErrorKind::Remote
    }

    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The call that failed, such as `Communicator::new`.
    pub fn call(&self) -> Option<&'static str> {
        self.call
    }

    /// The cause, without the name of the call.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.call {
            Some(call) => write!(out, "{call}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<symlane_headers::Error> for Error {
    fn from(error: symlane_headers::Error) -> Self {
        let is_invalid = matches!(error, symlane_headers::Error::Invalid(_));
        if is_invalid { Self::invalid_argument(error) } else { Self::system(error) }
    }
}

// These two are how an error travels between ranks, and no part of the API. A peer's call is not ours, so it stays.
#[doc(hidden)]
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.kind as u8, &self.message).serialize(serializer)
    }
}

#[doc(hidden)]
impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use ErrorKind::{Driver, Internal, InvalidArgument, InvalidUsage, Remote, System, Timeout};

        let (code, message) = <(u8, String)>::deserialize(deserializer)?;
        let kinds = [Driver, System, Internal, InvalidArgument, InvalidUsage, Timeout];
        Ok(Self::new(kinds.into_iter().find(|&kind| kind as u8 == code).unwrap_or(Remote), message))
    }
}

/// An error that [`Context`] can turn into ours.
pub(crate) trait Cause {
    fn into_error(self) -> Error;
}

impl Cause for Error {
    fn into_error(self) -> Error {
        self
    }
}

impl Cause for std::io::Error {
    fn into_error(self) -> Error {
        use rustix::process::{Resource, getrlimit};

        match (self.raw_os_error(), getrlimit(Resource::Nofile).current) {
            (Some(libc::EMFILE), Some(limit)) => {
                Error::system(format!("this process may open only {limit} file descriptors; raise `ulimit -n`"))
            }
            _ => Error::system(self),
        }
    }
}

impl Cause for rustix::io::Errno {
    fn into_error(self) -> Error {
        std::io::Error::from(self).into_error()
    }
}

/// Puts what was being done in front of a failure's cause: `bind(..).context("cannot listen")?`.
pub(crate) trait Context<T>: Sized {
    fn with_context<M: fmt::Display>(self, doing: impl FnOnce() -> M) -> Result<T>;

    fn context(self, doing: impl fmt::Display) -> Result<T> {
        self.with_context(|| doing)
    }
}

impl<T, E: Cause> Context<T> for Result<T, E> {
    fn with_context<M: fmt::Display>(self, doing: impl FnOnce() -> M) -> Result<T> {
        self.map_err(|cause| {
            let error = cause.into_error();
            Error { message: format!("{}: {}", doing(), error.message), ..error }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_as_call_then_context_then_cause() {
        let failed: Result<()> = Err(Error::timeout("rank 3 did not come"));
        let error = failed.context("cannot join").unwrap_err().in_call("inner").in_call("ncclCommInitRank");
        assert_eq!(error.to_string(), "ncclCommInitRank: cannot join: rank 3 did not come");
        assert_eq!(error.kind(), ErrorKind::Timeout);
    }

    #[test]
    fn running_out_of_descriptors_names_the_limit() {
        let error = Err::<(), _>(rustix::io::Errno::MFILE).context("cannot connect").unwrap_err();
        assert!(error.message().contains("ulimit -n"), "{error}");
    }
}
