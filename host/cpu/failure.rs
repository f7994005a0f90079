//! A runtime call's failure: HIP's code, and the cause in words.

use std::fmt::Display;

use symlane_device_api::cpu_runtime::Code;

use crate::base::error::{Cause, Error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub(super) code: Code,
    pub(super) cause: String,
}

impl Failure {
    pub(super) fn new(code: Code, cause: impl Display) -> Self {
        Self { code, cause: cause.to_string() }
    }

    pub(super) fn invalid(cause: impl Display) -> Self {
        Self::new(Code::INVALID_VALUE, cause)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure.code {
            Code::INVALID_VALUE | Code::INVALID_DEVICE | Code::INVALID_HANDLE | Code::NOT_INITIALIZED => {
                Error::invalid_argument(failure.cause)
            }
            _ => Error::driver(failure.cause),
        }
    }
}

impl Cause for Failure {
    fn into_error(self) -> Error {
        self.into()
    }
}
