//! Generated from mlx5dv.h by scripts/driver-bindings. Do not edit.
#![allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
use crate::verbs::*;

extern crate libloading;
pub struct Table {
    __library: ::libloading::Library,
    pub ibv_reg_dmabuf_mr: unsafe extern "C" fn(
        pd: *mut ibv_pd,
        offset: u64,
        length: usize,
        iova: u64,
        fd: ::std::os::raw::c_int,
        access: ::std::os::raw::c_int,
    ) -> *mut ibv_mr,
}
impl Table {
    pub unsafe fn new<P>(path: P) -> Result<Self, ::libloading::Error>
    where
        P: AsRef<::std::ffi::OsStr>,
    {
        let library = ::libloading::Library::new(path)?;
        Self::from_library(library)
    }
    pub unsafe fn from_library<L>(library: L) -> Result<Self, ::libloading::Error>
    where
        L: Into<::libloading::Library>,
    {
        let __library = library.into();
        let ibv_reg_dmabuf_mr = __library.get(b"ibv_reg_dmabuf_mr\0").map(|sym| *sym)?;
        Ok(Table { __library, ibv_reg_dmabuf_mr })
    }
    pub unsafe fn ibv_reg_dmabuf_mr(
        &self,
        pd: *mut ibv_pd,
        offset: u64,
        length: usize,
        iova: u64,
        fd: ::std::os::raw::c_int,
        access: ::std::os::raw::c_int,
    ) -> *mut ibv_mr {
        (self.ibv_reg_dmabuf_mr)(pd, offset, length, iova, fd, access)
    }
}
