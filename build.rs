//! Exports the include path, and names the C library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=include={}", symlane_headers::include_dir().display());
    // Not `rustc-cdylib-link-arg`, which would also reach the libraries of crates that depend on this one.
    println!("cargo::rustc-link-arg=-Wl,-soname,libsymlane.so.0");
}
