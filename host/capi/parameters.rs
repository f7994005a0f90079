//! Reading NCCL's settings, as symlane finds them. A handle is a setting's place in the list, from 1.

use std::cell::RefCell;
use std::ffi::{CString, c_void};
use std::sync::LazyLock;
use std::thread::LocalKey;

use symlane_device_api::declare::Char;
use symlane_device_api::host_api::{ParameterHandle, Status};

use super::{Out, config, count, entry, export, null_argument};
use crate::base::error::{Error, Result};
use crate::base::settings::nccl::{self, NUMBERS, TEXTS};

thread_local! {
    static SHOWN_BY_HANDLE: RefCell<CString> = RefCell::default();
    static SHOWN_BY_NAME: RefCell<CString> = RefCell::default();
}

fn names() -> impl Iterator<Item = &'static str> {
    NUMBERS.iter().chain(TEXTS).copied().filter(|name| name.starts_with("NCCL_"))
}

fn name_of(handle: ParameterHandle) -> Result<&'static str> {
    let name = handle.0.addr().checked_sub(1).and_then(|place| names().nth(place));
    name.ok_or_else(|| Error::invalid_argument("the handle is not from ncclParamBind"))
}

/// # Safety
/// `key` is null or ends in a zero.
unsafe fn find(key: *const Char) -> Result<ParameterHandle> {
    // SAFETY: the caller's promise.
    let key = unsafe { config::text(key) }.ok_or_else(|| null_argument("key"))?;
    let place = names().position(|name| name.eq_ignore_ascii_case(&key));
    let place = place.ok_or_else(|| Error::invalid_argument(format!("symlane reads no setting named {key:?}")))?;
    Ok(ParameterHandle(std::ptr::without_provenance_mut(place + 1)))
}

/// `None` for a setting that is text.
fn number(name: &str) -> Option<i64> {
    NUMBERS.contains(&name).then(|| nccl::text(name).and_then(|text| nccl::integer(&text)).unwrap_or(-1))
}

fn number_as<T: TryFrom<i64>>(name: &str) -> Result<T> {
    let number = number(name).ok_or_else(|| Error::invalid_argument(format!("{name} is text; use ncclParamGetStr")))?;
    let misfit = |_| {
        Error::invalid_argument(format!("{name} is {number}, which does not fit in {}", std::any::type_name::<T>()))
    };
    number.try_into().map_err(misfit)
}

fn text(name: &str) -> CString {
    let text = number(name).map(|number| number.to_string()).or_else(|| nccl::text(name));
    CString::new(text.unwrap_or_default()).expect("neither the environment nor a file that we read holds a zero")
}

fn show(place: &'static LocalKey<RefCell<CString>>, text: CString) -> *const Char {
    let pointer = text.as_ptr();
    place.set(text);
    pointer.cast()
}

macro_rules! numbers {
    ($($name:ident: $ty:ty),*) => { export! { $(
        fn $name(handle: ParameterHandle, out: *mut $ty) -> Status {
            entry(stringify!($name), || {
                // SAFETY: the C API's contract.
                unsafe { Out::new(out, "out") }?.set(number_as(name_of(handle)?)?);
                Ok(())
            })
        }
    )* } };
}

numbers!(ncclParamGetI8: i8, ncclParamGetI16: i16, ncclParamGetI32: i32, ncclParamGetI64: i64);
numbers!(ncclParamGetU8: u8, ncclParamGetU16: u16, ncclParamGetU32: u32, ncclParamGetU64: u64);

export! {
    fn ncclParamBind(out: *mut ParameterHandle, key: *const Char) -> Status {
        // SAFETY: the C API's contract.
        entry("ncclParamBind", || unsafe { Out::new(out, "out").and_then(|out| find(key).map(|handle| out.set(handle))) })
    }

    fn ncclParamGetStr(handle: ParameterHandle, out: *mut *const Char) -> Status {
        entry("ncclParamGetStr", || {
            // SAFETY: the C API's contract.
            unsafe { Out::new(out, "out") }?.set(show(&SHOWN_BY_HANDLE, text(name_of(handle)?)));
            Ok(())
        })
    }

    fn ncclParamGet(handle: ParameterHandle, out: *mut c_void, room: i32, len: *mut i32) -> Status {
        // SAFETY: the C API's contract, and the bytes fit in the room that the caller has.
        entry("ncclParamGet", || unsafe {
            let (name, len, out) = (name_of(handle)?, Out::new(len, "len")?, Out::new(out.cast::<u8>(), "out")?);
            let bytes = match number(name) {
                Some(_) => number_as::<i32>(name)?.to_ne_bytes().to_vec(),
                None => text(name).into_bytes_with_nul(),
            };
            len.set(bytes.len() as i32);
            if bytes.len() > count(room, "maxLen")? {
                return Err(Error::invalid_argument(format!("{name} takes {} bytes, and maxLen is {room}", bytes.len())));
            }
            out.0.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(())
        })
    }

    fn ncclParamGetParameter(key: *const Char, value: *mut *const Char, len: *mut i32) -> Status {
        // SAFETY: the C API's contract.
        entry("ncclParamGetParameter", || unsafe {
            let (value, len, text) = (Out::new(value, "value")?, Out::new(len, "valueLen")?, text(name_of(find(key)?)?));
            len.set(text.count_bytes() as i32);
            value.set(show(&SHOWN_BY_NAME, text));
            Ok(())
        })
    }

    fn ncclParamGetAllParameterKeys(table: *mut *mut *const Char, len: *mut i32) -> Status {
        static KEYS: LazyLock<Vec<usize>> = LazyLock::new(|| {
            names().map(|name| CString::new(name).expect("a name holds no zero").into_raw() as usize).collect()
        });

        // SAFETY: the C API's contract.
        entry("ncclParamGetAllParameterKeys", || unsafe {
            Out::new(table, "table")?.set(KEYS.as_ptr().cast_mut().cast());
            Out::new(len, "tableLen").map(|len| len.set(KEYS.len() as i32))
        })
    }

    fn ncclParamDumpAll() -> () {
        entry("ncclParamDumpAll", || {
            names().for_each(|name| println!("{name}={}", text(name).to_string_lossy()));
            Ok(())
        });
    }
}
