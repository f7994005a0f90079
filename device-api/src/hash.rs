//! FNV-1a over the names, offsets and values that compiled kernels depend on. Comments and prototypes stay out.

use crate::declare::{Constant, Header, Item};

macro_rules! each {
    ($item:ident in $slice:expr => $body:expr) => {{
        let mut rest = $slice;
        while let [$item, tail @ ..] = rest {
            $body;
            rest = tail;
        }
    }};
}

const fn mix(mut hash: u64, name: &str, number: u64) -> u64 {
    const PRIME: u64 = 0x100_0000_01b3;
    each!(byte in name.as_bytes() => hash = (hash ^ *byte as u64).wrapping_mul(PRIME));
    (hash ^ number).wrapping_mul(PRIME)
}

const fn mix_constants(mut hash: u64, constants: &[Constant]) -> u64 {
    each!(constant in constants => hash = mix(hash, constant.name, constant.value as u64));
    hash
}

const fn mix_item(mut hash: u64, item: &Item) -> u64 {
    match *item {
        Item::Struct { name, size, fields, .. } => {
            each!(field in fields => hash = mix(hash, field.name, field.offset as u64));
            mix(hash, name, size as u64)
        }
        Item::Enum { values: list, .. } | Item::Flags { bits: list, .. } | Item::Constants(list) => {
            mix_constants(hash, list)
        }
        Item::Typedef { .. } | Item::Functions(_) => hash,
    }
}

pub(crate) const fn of_layouts(headers: &[Header]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325;
    each!(header in headers => each!(item in header.items => hash = mix_item(hash, item)));
    hash
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::comm::{LsaBarrierHandle, Team};
    use crate::declare::Declared;

    fn digest(items: &'static [Item]) -> u64 {
        of_layouts(&[Header { file: "", includes: &[], items }])
    }

    #[test]
    fn follows_layouts_and_values_but_not_comments() {
        assert_ne!(digest(&[Team::ITEM]), digest(&[LsaBarrierHandle::ITEM]));
        let one = digest(&[Item::Constants(&[Constant { docs: &[], name: "A", value: 1 }])]);
        assert_ne!(one, digest(&[Item::Constants(&[Constant { docs: &[], name: "A", value: 2 }])]));
        assert_eq!(one, digest(&[Item::Constants(&[Constant { docs: &["Why."], name: "A", value: 1 }])]));
    }
}
