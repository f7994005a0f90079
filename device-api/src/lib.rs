//! The layouts that host and device share.
#![no_std]
