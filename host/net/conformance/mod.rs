//! The one suite that every transport passes.

pub(super) mod atomics;
pub(super) mod data;
pub(super) mod faults;
pub(super) mod order;
pub(super) mod signals;

use super::testing::Network;

/// Calls `$each!` with its own arguments and then all the cases.
macro_rules! with_cases {
    ($each:ident!($($arguments:tt)*)) => {
        $each!($($arguments)*
            data::puts_of_any_size_and_alignment_touch_only_their_bytes,
            data::gets_of_any_size_and_alignment_touch_only_their_bytes,
            data::values_of_every_length_arrive_bit_for_bit,
            data::scattered_small_puts_all_arrive,
            data::offsets_past_4_gib_do_not_wrap,
            data::every_rank_reaches_every_rank,
            order::a_signal_never_shows_before_its_data,
            order::an_add_that_comes_with_a_put_never_shows_before_it,
            order::signals_show_in_order_across_kinds_of_memory,
            order::adds_from_all_ranks_sum_and_wrap,
            order::a_source_may_be_overwritten_once_notified,
            order::a_get_sees_earlier_puts_and_is_done_before_a_later_signal,
            order::completions_come_once_and_in_order,
            order::a_stopped_peer_pushes_back_and_holds_up_nobody_else,
            atomics::atomic_operations_keep_their_place_among_all_others,
            atomics::atomic_operations_and_signals_lose_nothing,
            atomics::an_atomic_operation_that_cannot_end_is_an_error,
            signals::a_late_signal_is_dropped,
            signals::a_release_outlasts_a_stopped_peer_and_a_dead_one,
            faults::operations_outside_their_regions_are_refused,
            faults::a_released_window_is_left_alone,
            faults::a_dead_peer_is_named_and_the_others_go_on,
            faults::a_rank_may_leave_as_soon_as_it_is_idle,
            faults::sleep_ends_on_traffic_or_a_wake_and_not_before
        );
    };
}

pub(super) use with_cases;

/// A name, and what runs under it.
#[cfg(feature = "toolchain-tests")]
pub(super) type Case = (&'static str, fn(&Network));

macro_rules! list {
    ($($module:ident::$case:ident),*) => {
        #[cfg(feature = "toolchain-tests")]
        pub(super) const CASES: &[Case] = &[$((stringify!($case), $module::$case)),*];
    };
}
with_cases!(list!());

/// Makes a module with a test for each case.
macro_rules! tests {
    ($name:ident, $network:expr; $($module:ident::$case:ident),*) => {
        mod $name {
            use super::*;
            $(
                #[test]
                fn $case() {
                    $crate::net::conformance::$module::$case(&$network);
                }
            )*
        }
    };
}
pub(super) use tests;

with_cases!(tests!(tcp_one_stream, Network::on_loopback(|config| crate::net::tcp::open(config, 1));));
with_cases!(tests!(tcp_three_streams, Network::on_loopback(|config| crate::net::tcp::open(config, 3));));
