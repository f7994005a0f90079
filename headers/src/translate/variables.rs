//! Gives each device a copy of its own of a `__device__` or `__constant__` variable.
//!
//! The variable gets another name, and its own becomes a reference, one for each OS thread, to the copy of the device
//! that the thread works for.

use super::tokens::Tokens;
use super::{Edit, edit};

const STORAGE: &str = "SymlaneStorage";
/// Words with which the devices may share the variable, or the declaration is no variable's.
const LEFT_ALONE: [&[u8]; 5] = [b"constexpr", b"__managed__", b"__shared__", b"operator", b"template"];
/// Words whose parentheses are no function's.
const WITH_OPERAND: [&[u8]; 5] = [b"__attribute__", b"alignas", b"decltype", b"__typeof__", b"typeof"];
const TAGS: [&[u8]; 4] = [b"struct", b"class", b"union", b"enum"];

pub(super) fn is_qualifier(word: &[u8]) -> bool {
    matches!(word, b"__device__" | b"__constant__")
}

/// The edits for the declaration that has its first qualifier at `qualifier`, if it declares variables.
pub(super) fn per_device(tokens: &Tokens, qualifier: usize) -> Option<Vec<Edit>> {
    let starts_declaration = |at: &usize| matches!(tokens.text(*at), b";" | b"{" | b"}");
    let first = (0..qualifier).rev().find(starts_declaration).map_or(0, |at| at + 1);
    if (first..qualifier).any(|at| is_qualifier(tokens.text(at))) {
        return None;
    }
    let (names, end) = declared_names(tokens, first).filter(|(names, _)| qualifier < names[0])?;
    let has = |word| (first..names[0]).any(|at| tokens.is(at, word));
    if has("const") && !has("*") && !has("<") {
        return None;
    }
    // The reference stands outside an `extern "C"` that has no braces, so that is repeated.
    let is_linkage = |at: &usize| matches!(tokens.text(*at), b"static" | b"extern" | b"inline" | b"\"C\"");
    let linkage: Vec<_> =
        (first..names[0]).filter(is_linkage).map(|at| String::from_utf8_lossy(tokens.text(at))).collect();
    let (mut edits, mut references) = (Vec::new(), String::new());
    for &at in &names {
        let start = (1..=at).rev().step_by(2).find(|&part| !tokens.is(part - 1, "::")).unwrap_or(at);
        let name = String::from_utf8_lossy(&tokens.on_one_line(start..at + 1)).into_owned();
        let (storage, name_end) = (format!("{name}{STORAGE}"), tokens.bytes(at).end);
        edits.push(edit(name_end..name_end, STORAGE));
        references += &format!(" [[maybe_unused]] {} thread_local decltype({storage})& {name}", linkage.join(" "));
        if !has("extern") || (at..end).any(|at| tokens.is(at, "=") || tokens.is(at, "{")) {
            references += &format!(" = ::symlane::cpu::deviceCopyOf({storage}, __alignof__({storage}))");
        }
        references.push(';');
    }
    let after = tokens.bytes(end).end;
    edits.push(edit(after..after, references.replace("[[maybe_unused]] extern", "extern")));
    Some(edits)
}

/// The names that the declaration from `first` on gives to variables, and its semicolon.
fn declared_names(tokens: &Tokens, first: usize) -> Option<(Vec<usize>, usize)> {
    let (mut names, mut name, mut at, mut in_class) = (Vec::new(), None, first, false);
    loop {
        let word = tokens.text(at);
        match word {
            _ if LEFT_ALONE.contains(&word) => return None,
            _ if WITH_OPERAND.contains(&word) => at += 1,
            _ if TAGS.contains(&word) => in_class = true,
            b"[" if tokens.is(at + 1, "[") => {}
            b"<" => at = template_closing(tokens, at)?,
            b"{" if in_class && (at.saturating_sub(2)..at).any(|at| TAGS.contains(&tokens.text(at))) => name = None,
            // A pointer to a function or an array: `(*name)` or `(*name[4])`.
            b"(" if tokens.is(at + 1, "*") && matches!(tokens.text(at + 3), b")" | b"[") => {
                names.push(at + 2);
                at = end_of_declarator(tokens, at)?;
            }
            // No parameter starts with a digit.
            b"(" if !tokens.text(at + 1).first().is_some_and(u8::is_ascii_digit) => return None,
            b"(" | b"[" | b"{" | b"=" | b"," | b";" => {
                names.push(name.take()?);
                at = end_of_declarator(tokens, at)?;
            }
            b"*" | b"::" => {}
            _ if is_qualifier(word) => {}
            _ if tokens.is_word(at) || word == b"\"C\"" => name = Some(at),
            _ => return None,
        }
        if tokens.is(at, ";") {
            return Some((names, at));
        }
        at = tokens.after(at)?;
    }
}

/// The comma or semicolon after a declarator and its initialiser.
fn end_of_declarator(tokens: &Tokens, mut at: usize) -> Option<usize> {
    loop {
        match tokens.text(at) {
            b"," | b";" => return Some(at),
            b"" | b")" | b"]" | b"}" => return None,
            b"<" => at = template_closing(tokens, at).unwrap_or(at),
            _ => {}
        }
        at = tokens.after(at)?;
    }
}

fn template_closing(tokens: &Tokens, mut at: usize) -> Option<usize> {
    let mut depth = 0;
    loop {
        match tokens.text(at) {
            b"<" if tokens.touches_next(at, "<") => at += 1,
            b"<" => depth += 1,
            b">" if depth == 1 => return Some(at),
            b">" => depth -= 1,
            b"" | b";" | b"=" | b")" | b"]" | b"}" => return None,
            _ => {}
        }
        at = tokens.after(at)?;
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::translate::translate;

    #[test]
    fn finds_each_variable() {
        for (source, count) in [
            ("__device__ int a;", 1),
            ("f() {} static __device__ volatile unsigned a = 1 << 2, *b, c[2][3] = {{1, 2}};", 3),
            ("ns::Pair<int, (1 > 2)> __device__ __constant__ a{1, 2};", 1),
            ("__constant__ __attribute__((aligned(16))) struct { int x, y; } a[4];", 1),
            ("__device__ float (*a)(float, int) = f<1, 2>, (*b[2])(int);", 2),
            ("__device__ const char* a; __device__ struct Point b{1}; __device__ dim3 c(1, 2);", 3),
        ] {
            let text = String::from_utf8(translate(source.as_bytes()).into_owned()).unwrap();
            assert_eq!(text.matches("deviceCopyOf").count(), count, "{text}");
            for name in &["a", "b", "c"][..count] {
                assert!(text.contains(&format!("decltype({name}{STORAGE})& {name} =")), "{text}");
            }
        }
    }

    #[test]
    fn leaves_functions_and_constants() {
        for source in [
            "__device__ int f(int); __device__ __attribute__((noinline)) A<B> g() { return 1; }",
            "struct A { __device__ A() {} public: __device__ ~A(); __device__ bool operator<(A); };",
            "auto f = [=] __device__ (int i) { return i; }; auto g = [] __device__ { return 1; };",
            "int n = 1, m = run([] __device__ { return 1; }); __device__ int (*pick(int))(int);",
            "__constant__ const int a[2] = {1, 2}; __device__ constexpr int b = 1; __device__ __managed__ int c;",
        ] {
            assert!(matches!(translate(source.as_bytes()), Cow::Borrowed(_)), "{source}");
        }
    }
}
