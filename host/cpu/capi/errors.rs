//! Each thread's last error, and the names and texts of the codes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

use symlane_device_api::cpu_runtime::{Code, calls};
use symlane_device_api::declare::{Char, Declared, Item};

use crate::cpu::{Failure, Result, lock};

/// Texts must outlive the call that returns them, so they are kept. Past this many, only names are given.
const MAX_TEXTS: usize = 1024;

thread_local! {
    static LAST_CODE: Cell<Code> = const { Cell::new(Code::SUCCESS) };
    /// Outlasts `hipGetLastError`, whose result is what programs ask to have explained.
    static LAST_FAILURE: RefCell<Option<Failure>> = const { RefCell::new(None) };
}

pub(super) fn answer(call: impl FnOnce() -> Result<()>) -> Code {
    let Err(failure) = call() else { return Code::SUCCESS };
    let code = failure.code;
    if code != Code::NOT_READY {
        LAST_CODE.set(code);
        // A destructor that runs at exit may find the variable gone.
        let _ = LAST_FAILURE.try_with(|last| last.replace(Some(failure)));
    }
    code
}

fn name_of(code: Code) -> &'static str {
    let Item::Enum { values, .. } = Code::ITEM else { unreachable!("the codes are an enum") };
    values.iter().find(|value| value.value == i128::from(code.0)).map_or("hipErrorUnknown", |value| value.name)
}

fn keep(text: &str, optional: bool) -> Option<*const Char> {
    static TEXTS: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
    let (text, mut texts) = (CString::new(text).ok()?, lock(&TEXTS));
    if !optional || texts.len() < MAX_TEXTS {
        texts.insert(text.clone());
    }
    texts.get(&text).map(|kept| kept.as_ptr().cast())
}

#[unsafe(no_mangle)]
extern "C" fn symlane_hipGetLastError() -> Code {
    LAST_CODE.replace(Code::SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn symlane_hipPeekAtLastError() -> Code {
    LAST_CODE.get()
}

#[unsafe(no_mangle)]
extern "C" fn symlane_hipGetErrorName(code: Code) -> *const Char {
    keep(name_of(code), false).unwrap_or(c"".as_ptr().cast())
}

#[unsafe(no_mangle)]
extern "C" fn symlane_hipGetErrorString(code: Code) -> *const Char {
    if code == Code::SUCCESS {
        return c"no error".as_ptr().cast();
    }
    let latest = LAST_FAILURE.try_with(|last| last.borrow().clone()).ok().flatten();
    let text = latest.filter(|failure| failure.code == code).and_then(|failure| keep(&failure.cause, true));
    text.unwrap_or_else(|| symlane_hipGetErrorName(code))
}

const _: [calls::hipGetLastError; 2] = [symlane_hipGetLastError, symlane_hipPeekAtLastError];
const _: [calls::hipGetErrorName; 2] = [symlane_hipGetErrorName, symlane_hipGetErrorString];

host_calls! {
    symlane_cpu_refuse is symlane_cpu_refuse(code: Code, cause: *const Char) {
        // SAFETY: our headers pass a string literal.
        Err(Failure::new(code, unsafe { CStr::from_ptr(cause.cast()) }.to_string_lossy()))
    }
}
