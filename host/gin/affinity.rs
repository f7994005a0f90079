//! Keeping the proxy on the cores nearest its GPU.

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// Confines the calling thread to those of its cores that are in a NUMA node. With none there, it stays as it is.
pub(super) fn move_to_node(node: usize) {
    let list = std::fs::read_to_string(format!("/sys/devices/system/node/node{node}/cpulist")).unwrap_or_default();
    let Ok(allowed) = sched_getaffinity(None) else { return };
    let mut near = CpuSet::new();
    cores_in(&list).filter(|&core| core < CpuSet::MAX_CPU && allowed.is_set(core)).for_each(|core| near.set(core));
    if near.count() != 0 && sched_setaffinity(None, &near).is_ok() {
        log!(DEBUG, "the GIN proxy runs on {} cores of NUMA node {node}", near.count());
    }
}

fn cores_in(list: &str) -> impl Iterator<Item = usize> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').filter_map(range).flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_kernels_lists() {
        assert_eq!(super::cores_in("0-2,7,10-11\n").collect::<Vec<_>>(), [0, 1, 2, 7, 10, 11]);
        assert_eq!(super::cores_in("\n").count(), 0);
    }
}
