//! Checks that all ranks gave the same values, and says who gave what when they did not.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

/// Named values that must be the same on every rank.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fields(Vec<(String, String)>);

impl Fields {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(mut self, name: impl Into<String>, value: impl Display) -> Self {
        self.0.push((name.into(), value.to_string()));
        self
    }
}

/// Fails on the first field that differs. `ranks` holds each rank's fields, in rank order.
pub(crate) fn agree<'a>(ranks: impl IntoIterator<Item = &'a Fields>) -> Result<()> {
    let ranks: Vec<&Fields> = ranks.into_iter().collect();
    let Some(longest) = ranks.iter().max_by_key(|fields| fields.0.len()) else { return Ok(()) };
    for (index, (name, _)) in longest.0.iter().enumerate() {
        let values = ranks.iter().map(|fields| fields.0.get(index).map_or("nothing", |(_, value)| value));
        agree_on(name, values.enumerate())?;
    }
    Ok(())
}

/// The same for one field, given as pairs of rank and value.
pub(super) fn agree_on<T: PartialEq + Display>(name: &str, values: impl Iterator<Item = (usize, T)>) -> Result<()> {
    const MAX_SHOWN: usize = 8;

    let mut camps: Vec<(T, Vec<usize>)> = Vec::new();
    for (rank, value) in values {
        match camps.iter().position(|(held, _)| *held == value) {
            Some(camp) => camps[camp].1.push(rank),
            None if camps.len() < MAX_SHOWN => camps.push((value, vec![rank])),
            None => {}
        }
    }
    if camps.len() < 2 {
        return Ok(());
    }
    let camps: Vec<String> =
        camps.into_iter().map(|(value, ranks)| format!("{value} on {}", name_ranks(ranks))).collect();
    Err(Error::invalid_usage(format!("ranks disagree on {name}: {}", camps.join("; "))))
}

/// "rank 2", or "ranks 0, 1, 4-7".
pub(crate) fn name_ranks(ranks: impl IntoIterator<Item = usize>) -> String {
    let mut ranks: Vec<usize> = ranks.into_iter().collect();
    ranks.sort_unstable();
    ranks.dedup();
    let runs = ranks.chunk_by(|left, right| left + 1 == *right).map(|run| match run {
        [first, _, _, .., last] => format!("{first}-{last}"),
        few => few.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    });
    format!("rank{} {}", if ranks.len() == 1 { "" } else { "s" }, runs.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_first_field_that_differs_and_who_gave_what() {
        let fields = |count| Fields::new().with("flags", 1).with("count", count).with("later", count);
        assert_eq!(agree(&[fields(4), fields(4)]), Ok(()));
        let error = agree(&[fields(4), fields(5), fields(4)]).unwrap_err();
        assert_eq!(error.message(), "ranks disagree on count: 4 on ranks 0, 2; 5 on rank 1");
    }

    #[test]
    fn a_missing_field_is_a_disagreement() {
        let error = agree(&[Fields::new(), Fields::new().with("size", 8)]).unwrap_err();
        assert_eq!(error.message(), "ranks disagree on size: nothing on rank 0; 8 on rank 1");
    }

    #[test]
    fn long_runs_of_ranks_are_shortened() {
        assert_eq!(name_ranks([7, 0, 1, 4, 5, 6, 9]), "ranks 0, 1, 4-7, 9");
    }
}
