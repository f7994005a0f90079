//! The figures of one run, as JSON or as a table.

use std::fmt;

use serde::Serialize;

use super::primitive::Primitive;

#[derive(Serialize)]
pub struct Report {
    pub platform: &'static str,
    pub device: String,
    pub devices_used: u32,
    pub ranks: u32,
    pub lsa_size: u32,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub primitive: Primitive,
    pub bytes: u64,
    pub microseconds: f64,
    pub operations_per_second: f64,
    pub gigabytes_per_second: f64,
}

impl Row {
    pub fn new(primitive: Primitive, bytes: u64, microseconds: f64) -> Self {
        let gigabytes_per_second = primitive.crossings() * bytes as f64 / microseconds / 1e3;
        Self { primitive, bytes, microseconds, operations_per_second: 1e6 / microseconds, gigabytes_per_second }
    }
}

impl Report {
    pub fn title(&self) -> String {
        let Self { platform, device, devices_used, ranks, lsa_size, .. } = self;
        let teams = if lsa_size < ranks { format!(" in LSA teams of {lsa_size}") } else { String::new() };
        let verb = if devices_used < ranks { "sharing" } else { "on" };
        format!("{ranks} ranks{teams} {verb} {devices_used} × {device} ({platform})")
    }

    /// The rows of each primitive.
    pub fn series(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|one, next| one.primitive == next.primitive)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.title())?;
        writeln!(
            out,
            "{:<16}{:>9}{:>12}{:>14}{:>18}",
            "primitive", "size", "time (µs)", "rate (M/s)", "bandwidth (GB/s)"
        )?;
        for row in &self.rows {
            let sized = |text| if row.bytes == 0 { "-".to_owned() } else { text };
            let (size, bandwidth) = (sized(size_name(row.bytes)), sized(three_digits(row.gigabytes_per_second)));
            let (time, rate) = (three_digits(row.microseconds), three_digits(row.operations_per_second / 1e6));
            writeln!(out, "{:<16}{size:>9}{time:>12}{rate:>14}{bandwidth:>18}", row.primitive)?;
        }
        Ok(())
    }
}

/// In the largest unit that divides it.
pub fn size_name(bytes: u64) -> String {
    let mut units = [("GiB", 30), ("MiB", 20), ("KiB", 10)].into_iter();
    let (unit, shift) = units.find(|(_, shift)| bytes != 0 && bytes.trailing_zeros() >= *shift).unwrap_or(("B", 0));
    format!("{} {unit}", bytes >> shift)
}

pub fn three_digits(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 9.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_trip_moves_its_payload_twice() {
        let row = Row::new(Primitive::PutRoundTrip, 4000, 2.0);
        assert_eq!((row.operations_per_second, row.gigabytes_per_second), (500_000.0, 4.0));
    }

    #[test]
    fn figures_are_short() {
        assert_eq!([0.012345, 1.0, 12345.6].map(three_digits), ["0.0123", "1.00", "12346"]);
        assert_eq!([8, 4096, 7168, 1500, 1 << 24].map(size_name), ["8 B", "4 KiB", "7 KiB", "1500 B", "16 MiB"]);
    }
}
