//! Declaring a C library's structs, constants and functions, so that a test can hold them against its own headers.

use std::ffi::{CStr, c_char};

/// Declares `#[repr(C)]` structs and constants, and `assertions()`, which states their layouts and values in C.
///
/// A struct's size is `==` to C's, `<=` if only its start is declared, or `>=` if it has room for later versions.
/// Fields whose names begin with `_` only hold a place.
macro_rules! c_types {
    (
        $(const $constant:ident: $kind:ty = $value:expr;)*
        $(struct $name:ident $relation:tt $c_type:literal { $($field:ident: $type:ty),* $(,)? })*
    ) => {
        $(pub(crate) const $constant: $kind = $value;)*
        $(
            #[repr(C)]
            #[derive(Clone, Copy)]
            pub(crate) struct $name { $(pub $field: $type),* }

            impl Default for $name {
                fn default() -> Self {
                    // SAFETY: the fields are numbers, pointers and optional functions, for which zero is valid.
                    unsafe { std::mem::zeroed() }
                }
            }
        )*

        #[cfg(all(test, feature = "toolchain-tests"))]
        pub(crate) fn assertions() -> Vec<String> {
            let mut all = vec![$(format!("{} == {}ull", stringify!($constant), $constant as u64)),*];
            $(
                all.push(format!("{} {} sizeof({})", size_of::<$name>(), stringify!($relation), $c_type));
                $(
                    let field = stringify!($field).trim_start_matches("r#");
                    if !field.starts_with('_') {
                        all.push(format!("offsetof({}, {field}) == {}", $c_type, std::mem::offset_of!($name, $field)));
                        all.push(format!("sizeof((({}*)0)->{field}) == {}", $c_type, size_of::<$type>()));
                    }
                )*
            )*
            all
        }
    };
}
pub(crate) use c_types;

/// Declares a table of a library's functions, and `find`, which fills it.
macro_rules! c_functions {
    ($table:ident { $(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        pub(crate) struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            /// # Safety
            /// The library must be the one that the table describes.
            unsafe fn find(library: &'static libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the caller's promise.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}
pub(crate) use c_functions;

/// Opens a library for good, and undoes the signal handlers that it installs while loading. Some of libfabric's
/// providers take over Ctrl-C and crashes that way.
///
/// # Safety
/// The library's constructors must be sound to run.
pub(crate) unsafe fn open_library(name: &str) -> Result<&'static libloading::Library, libloading::Error> {
    let signals = [libc::SIGINT, libc::SIGTERM, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGABRT];
    // SAFETY: the handlers that are put back are those read a moment before; the rest is the caller's promise.
    unsafe {
        let handlers = signals.map(|signal| {
            let mut handler = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut handler);
            (signal, handler)
        });
        let library = libloading::Library::new(name);
        for (signal, handler) in handlers {
            libc::sigaction(signal, &handler, std::ptr::null_mut());
        }
        library.map(|library| &*Box::leak(Box::new(library)))
    }
}

/// # Safety
/// `string` must be null or a C string.
pub(crate) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned() }
}

/// Compiles the assertions against the system's headers.
#[cfg(all(test, feature = "toolchain-tests"))]
pub(crate) fn check_against_headers(headers: &[&str], assertions: &[String]) {
    let includes = ["stddef.h"].iter().chain(headers).map(|header| format!("#include <{header}>\n"));
    let checks = assertions.iter().map(|assertion| format!("_Static_assert({assertion}, \"{assertion}\");\n"));
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&source, includes.chain(checks).collect::<String>()).unwrap();
    let output = std::process::Command::new("cc").arg("-fsyntax-only").arg(source.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
