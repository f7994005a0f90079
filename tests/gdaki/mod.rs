//! gdaki
