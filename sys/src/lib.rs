//! Bindings to the libraries that symlane opens at run time. Not for use elsewhere.
//!
//! `scripts/driver-bindings` writes every module, with only what symlane uses. Each has a `Table`, which opens the
//! library and holds its functions. The types of `mlx5` and `verbs_dmabuf` are in `verbs`.

pub mod cuda;
pub mod hip;
pub mod hsa;
pub mod libfabric;
pub mod mlx5;
pub mod verbs;
pub mod verbs_dmabuf;
