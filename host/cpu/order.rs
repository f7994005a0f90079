//! The order in which a grid's blocks start.

use crate::base::random::Random;

/// An order of `0..count` that needs no table: steps of a size that shares no factor with `count`.
#[derive(Clone, Copy)]
pub(super) struct Order {
    count: u64,
    first: u64,
    step: u64,
}

impl Order {
    pub(super) fn ascending(count: u64) -> Self {
        Self { count, first: 0, step: 1 }
    }

    pub(super) fn shuffled(count: u64, random: &mut Random) -> Self {
        let mut step = 1 + random.below(count);
        while greatest_common_divisor(step, count) != 1 {
            step += 1;
        }
        Self { count, first: random.below(count), step }
    }

    pub(super) fn nth(&self, index: u64) -> u64 {
        ((u128::from(self.first) + u128::from(index) * u128::from(self.step)) % u128::from(self.count)) as u64
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffled_order_holds_each_index_once() {
        for count in 1..200 {
            let order = Order::shuffled(count, &mut Random::new(count));
            let mut seen: Vec<u64> = (0..count).map(|index| order.nth(index)).collect();
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..count), "{count}");
        }
    }
}
