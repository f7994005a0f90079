//! Draws a report as an SVG image: time and bandwidth against size, on logarithmic axes.

use std::ops::RangeInclusive;

use super::report::{Report, Row, size_name};

const PANEL_WIDTH: f64 = 400.0;
const PANEL_HEIGHT: f64 = 300.0;
const TOP: f64 = 70.0;
/// Okabe and Ito's palette, which readers with any colour vision can tell apart, in the order of the primitives.
const COLOURS: [&str; 7] = ["#000000", "#999999", "#CC79A7", "#009E73", "#0072B2", "#D55E00", "#E69F00"];

pub fn svg(report: &Report) -> String {
    let title = report.title().replace('&', "&amp;").replace('<', "&lt;");
    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="980" height="460" viewBox="0 0 980 460" font-family="sans-serif" font-size="12">"#.to_owned(),
        r#"<rect width="980" height="460" fill="white"/>"#.to_owned(),
        format!(r#"<text x="70" y="28" font-size="17" font-weight="bold">{title}</text>"#),
    ];
    parts.extend(panel(report, 70.0, "Time for one operation (µs), lower is better", |row| row.microseconds));
    parts.extend(panel(report, 550.0, "Bandwidth (GB/s), higher is better", |row| row.gigabytes_per_second));
    for (index, rows) in report.series().enumerate() {
        let x = 70.0 + 128.0 * index as f64;
        parts.push(format!(r#"<path d="M{x} 436h20" {}/>"#, stroke(rows)));
        parts.push(format!(r#"<text x="{}" y="440">{}</text>"#, x + 26.0, rows[0].primitive));
    }
    parts.push("</svg>\n".to_owned());
    parts.join("\n")
}

fn stroke(rows: &[Row]) -> String {
    let dashes = if rows[0].bytes == 0 { r#" stroke-dasharray="5 3""# } else { "" };
    format!(r#"fill="none" stroke="{}" stroke-width="2"{dashes}"#, COLOURS[rows[0].primitive as usize])
}

fn panel(report: &Report, left: f64, title: &str, figure: fn(&Row) -> f64) -> Vec<String> {
    let exponents = whole_range(report.rows.iter().map(figure).filter(|&value| value > 0.0).map(f64::log10));
    let largest = report.rows.iter().map(|row| row.bytes).fold(64, u64::max);
    let (lowest, highest) = (f64::from(*exponents.start()), f64::from(*exponents.end()));
    let x = |bytes: u64| left + PANEL_WIDTH * (bytes as f64 / 8.0).ln() / (largest as f64 / 8.0).ln();
    let y = |value: f64| TOP + PANEL_HEIGHT * (highest - value.log10()) / (highest - lowest);

    let mut parts = vec![format!(r#"<text x="{left}" y="{}" font-size="14">{title}</text>"#, TOP - 12.0)];
    for exponent in exponents {
        let (value, decimals) = (10f64.powi(exponent), (-exponent).max(0) as usize);
        parts.push(format!(r##"<path d="M{left} {:.1}h{PANEL_WIDTH}" stroke="#ddd"/>"##, y(value)));
        let (x, y) = (left - 8.0, y(value) + 4.0);
        parts.push(format!(r#"<text x="{x}" y="{y:.1}" text-anchor="end">{value:.decimals$}</text>"#));
    }
    for bytes in std::iter::successors(Some(8), |size| Some(size * 8)).take_while(|&size| size <= largest) {
        let (x, y, name) = (x(bytes), TOP + PANEL_HEIGHT + 18.0, size_name(bytes));
        parts.push(format!(r##"<path d="M{x:.1} {TOP}v{PANEL_HEIGHT}" stroke="#ddd"/>"##));
        parts.push(format!(r#"<text x="{x:.1}" y="{y}" text-anchor="middle" font-size="11">{name}</text>"#));
    }
    for rows in report.series().filter(|rows| figure(&rows[0]) > 0.0) {
        if rows[0].bytes == 0 {
            parts.push(format!(r#"<path d="M{left} {:.1}h{PANEL_WIDTH}" {}/>"#, y(figure(&rows[0])), stroke(rows)));
            continue;
        }
        let points: Vec<_> = rows.iter().map(|row| (x(row.bytes), y(figure(row)))).collect();
        let line: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        parts.push(format!(r#"<polyline points="{}" {}/>"#, line.join(" "), stroke(rows)));
        parts
            .extend(points.iter().map(|(x, y)| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="2" {}/>"#, stroke(rows))));
    }
    parts
}

/// The whole numbers around the values, at least two of them.
fn whole_range(values: impl Iterator<Item = f64> + Clone) -> RangeInclusive<i32> {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0).floor() as i32;
    let high = values.reduce(f64::max).unwrap_or(0.0).ceil() as i32;
    low..=high.max(low + 1)
}
