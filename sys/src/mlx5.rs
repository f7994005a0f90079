//! Generated from mlx5dv.h by scripts/driver-bindings. Do not edit.
#![allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
use crate::verbs::*;

extern crate libloading;
pub struct Table {
    __library: ::libloading::Library,
    pub mlx5dv_create_cq: unsafe extern "C" fn(
        context: *mut ibv_context,
        cq_attr: *mut ibv_cq_init_attr_ex,
        mlx5_cq_attr: *mut mlx5dv_cq_init_attr,
    ) -> *mut ibv_cq_ex,
    pub mlx5dv_create_qp: unsafe extern "C" fn(
        context: *mut ibv_context,
        qp_attr: *mut ibv_qp_init_attr_ex,
        mlx5_qp_attr: *mut mlx5dv_qp_init_attr,
    ) -> *mut ibv_qp,
    pub mlx5dv_init_obj: unsafe extern "C" fn(obj: *mut mlx5dv_obj, obj_type: u64) -> ::std::os::raw::c_int,
    pub mlx5dv_is_supported: unsafe extern "C" fn(device: *mut ibv_device) -> bool,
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
        let mlx5dv_create_cq = __library.get(b"mlx5dv_create_cq\0").map(|sym| *sym)?;
        let mlx5dv_create_qp = __library.get(b"mlx5dv_create_qp\0").map(|sym| *sym)?;
        let mlx5dv_init_obj = __library.get(b"mlx5dv_init_obj\0").map(|sym| *sym)?;
        let mlx5dv_is_supported = __library.get(b"mlx5dv_is_supported\0").map(|sym| *sym)?;
        Ok(Table { __library, mlx5dv_create_cq, mlx5dv_create_qp, mlx5dv_init_obj, mlx5dv_is_supported })
    }
    pub unsafe fn mlx5dv_create_cq(
        &self,
        context: *mut ibv_context,
        cq_attr: *mut ibv_cq_init_attr_ex,
        mlx5_cq_attr: *mut mlx5dv_cq_init_attr,
    ) -> *mut ibv_cq_ex {
        (self.mlx5dv_create_cq)(context, cq_attr, mlx5_cq_attr)
    }
    pub unsafe fn mlx5dv_create_qp(
        &self,
        context: *mut ibv_context,
        qp_attr: *mut ibv_qp_init_attr_ex,
        mlx5_qp_attr: *mut mlx5dv_qp_init_attr,
    ) -> *mut ibv_qp {
        (self.mlx5dv_create_qp)(context, qp_attr, mlx5_qp_attr)
    }
    pub unsafe fn mlx5dv_init_obj(&self, obj: *mut mlx5dv_obj, obj_type: u64) -> ::std::os::raw::c_int {
        (self.mlx5dv_init_obj)(obj, obj_type)
    }
    pub unsafe fn mlx5dv_is_supported(&self, device: *mut ibv_device) -> bool {
        (self.mlx5dv_is_supported)(device)
    }
}
