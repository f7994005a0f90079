//! gin
