//! Just enough of C++'s tokens to find launches: words, literals, `::`, `->` and single characters.

use std::ops::Range;

/// Tokens by number. A number out of range reads as an empty token, so callers can look around freely.
pub(super) struct Tokens<'a> {
    source: &'a [u8],
    ranges: Vec<Range<usize>>,
    landmarks: Vec<usize>,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a [u8]) -> Self {
        let mut tokens = Self { source, ranges: Vec::new(), landmarks: Vec::new() };
        let (mut at, mut opening_angles) = (0, 0);
        while at < source.len() {
            let (length, is_token) = measure(&source[at..]);
            if is_token {
                opening_angles = if source[at] == b'<' { opening_angles + 1 } else { 0 };
                if opening_angles == 3 {
                    tokens.landmarks.push(tokens.ranges.len() - 2);
                } else if matches!(
                    &source[at..at + length],
                    b"__global__" | b"__shared__" | b"__device__" | b"__constant__" | b"__managed__"
                ) {
                    tokens.landmarks.push(tokens.ranges.len());
                }
                tokens.ranges.push(at..at + length);
            }
            at += length;
        }
        tokens
    }

    /// Each qualifier that a kernel or a variable can have, and the first token of each `<<<`.
    pub(super) fn landmarks(&self) -> &[usize] {
        &self.landmarks
    }

    pub(super) fn len(&self) -> usize {
        self.ranges.len()
    }

    pub(super) fn bytes(&self, at: usize) -> Range<usize> {
        self.ranges.get(at).cloned().unwrap_or(0..0)
    }

    pub(super) fn text(&self, at: usize) -> &'a [u8] {
        &self.source[self.bytes(at)]
    }

    pub(super) fn is(&self, at: usize, text: &str) -> bool {
        self.text(at) == text.as_bytes()
    }

    pub(super) fn is_word(&self, at: usize) -> bool {
        self.text(at).last().is_some_and(|&byte| is_word_byte(byte))
    }

    /// Whether three of `text` begin here.
    pub(super) fn is_run(&self, at: usize, text: &str) -> bool {
        (at..at + 3).all(|at| self.is(at, text))
    }

    /// Whether `text` follows with no space between.
    pub(super) fn touches_next(&self, at: usize, text: &str) -> bool {
        self.is(at + 1, text) && self.bytes(at).end == self.bytes(at + 1).start
    }

    /// The bracket that matches the one here.
    pub(super) fn partner(&self, mut at: usize) -> Option<usize> {
        let mut depth = 0;
        loop {
            match self.text(at) {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth -= 1,
                b"" => return None,
                _ => {}
            }
            if depth == 0 {
                return Some(at);
            }
            at = at.checked_add_signed(if depth > 0 { 1 } else { -1 })?;
        }
    }

    /// The token after this one, or after the brackets that it opens.
    pub(super) fn after(&self, at: usize) -> Option<usize> {
        Some(if matches!(self.text(at), b"(" | b"[" | b"{") { self.partner(at)? } else { at } + 1)
    }

    /// The tokens, with one space for whatever lay between them.
    pub(super) fn on_one_line(&self, tokens: Range<usize>) -> Vec<u8> {
        let mut line = Vec::new();
        for at in tokens.clone() {
            if at > tokens.start && self.bytes(at - 1).end != self.bytes(at).start {
                line.push(b' ');
            }
            line.extend(self.text(at).iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }));
        }
        line
    }
}

fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
}

/// The length of what `rest` begins with, and whether that is a token and not a space, comment or directive.
fn measure(rest: &[u8]) -> (usize, bool) {
    match rest {
        [b' ' | b'\t'..=b'\r', ..] => (1, false),
        [b'#', ..] | [b'/', b'/', ..] => (through(rest, 1, b"\n"), false),
        [b'/', b'*', ..] => (through(rest, 2, b"*/"), false),
        [b':', b':', ..] | [b'-', b'>', ..] => (2, true),
        [b'"' | b'\'', ..] => (quoted_length(rest), true),
        [first, ..] if is_word_byte(*first) => (word_length(rest), true),
        _ => (1, true),
    }
}

/// The length up to and including the first `end` from `start` on.
fn through(rest: &[u8], start: usize, end: &[u8]) -> usize {
    let mut at = start;
    while at < rest.len() && !(rest[at] == end[0] && rest[at..].starts_with(end)) {
        at += 1;
    }
    (at + end.len()).min(rest.len())
}

fn quoted_length(rest: &[u8]) -> usize {
    let mut at = 1;
    while at < rest.len() && rest[at] != rest[0] && rest[at] != b'\n' {
        at += if rest[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(rest.len())
}

/// A name, a number with its digit separators, or a raw string.
fn word_length(rest: &[u8]) -> usize {
    let (is_number, mut length) = (rest[0].is_ascii_digit(), 1);
    while length < rest.len() && (is_word_byte(rest[length]) || (is_number && rest[length] == b'\'')) {
        length += 1;
    }
    if length < rest.len() && rest[length] == b'"' && matches!(&rest[..length], b"R" | b"u8R" | b"uR" | b"UR" | b"LR") {
        let body = through(rest, length, b"(");
        let delimiter = rest.get(length + 1..body - 1).unwrap_or_default();
        return through(rest, body, &[b")", delimiter, b"\""].concat());
    }
    length
}
