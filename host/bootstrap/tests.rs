//! Ranks as threads that pose as processes and hosts.
