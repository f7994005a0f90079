//! Lets the CPU platform see a kernel's type before a cast to `void*` loses it, so that the address can be launched.
//!
//! The cast gets another before it, to a class that notes kernels and passes anything else on. So taking some other
//! name for a kernel's does no harm.

use std::collections::BTreeSet;

use super::tokens::Tokens;
use super::{Edit, edit};

const NOTE: &str = "(::symlane::cpu::KernelAddress)";

/// The edits for each such cast of a kernel's name, and for each with which a launch's arguments begin.
pub(super) fn of_kernels(tokens: &Tokens) -> Vec<Edit> {
    let qualifiers: Vec<_> = tokens.landmarks().iter().copied().filter(|&at| tokens.is(at, "__global__")).collect();
    let kernels: BTreeSet<_> = qualifiers.iter().filter_map(|&at| declared_name(tokens, at)).collect();
    let mut edits = Vec::new();
    for at in (2..tokens.len()).filter(|&at| tokens.is(at, "void")) {
        let opening = at - if tokens.is(at - 1, "const") { 2 } else { 1 };
        let closing = at + if tokens.is(at + 1, "const") { 3 } else { 2 };
        let is_named = tokens.is(opening.wrapping_sub(1), "reinterpret_cast") && tokens.is(closing, ">");
        if !tokens.is(closing - 1, "*") || !(is_named || (tokens.is(opening, "(") && tokens.is(closing, ")"))) {
            continue;
        }
        let first = opening - usize::from(is_named);
        let is_launched = tokens.is(first.wrapping_sub(1), "(")
            && matches!(tokens.text(first.wrapping_sub(2)), b"hipLaunchKernel" | b"hipLaunchCooperativeKernel");
        let follows_a_kernel = qualifiers.first().is_some_and(|&first| first < at);
        if is_launched || (follows_a_kernel && kernels.contains(operand_name(tokens, closing + 1))) {
            if is_named {
                edits.extend([edit(tokens.bytes(first), ""), edit(tokens.bytes(opening), "(")]);
            }
            edits.push(edit(tokens.bytes(closing), format!("){NOTE}")));
        }
    }
    edits
}

fn declared_name<'a>(tokens: &Tokens<'a>, mut at: usize) -> Option<&'a [u8]> {
    while !(tokens.is_word(at) && tokens.is(at + 1, "(") && !tokens.is(at, "__attribute__")) {
        at = tokens.after(at).filter(|&next| !matches!(tokens.text(next), b"" | b";" | b"{"))?;
    }
    Some(tokens.text(at))
}

/// `sum` in `(&ns::sum<int>)`.
fn operand_name<'a>(tokens: &Tokens<'a>, first: usize) -> &'a [u8] {
    let is_prefix = |at: &usize| matches!(tokens.text(*at), b"(" | b"&" | b"::") || tokens.is(at + 1, "::");
    tokens.text(first + (first..).take_while(is_prefix).count())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::translate::translate;

    fn translated(expression: &str) -> String {
        let source = format!("template <int N> __global__ __attribute__((used)) void sum(int*); {expression}");
        let output = String::from_utf8(translate(source.as_bytes()).into_owned()).unwrap();
        output.split_once("; ").unwrap().1.replace(NOTE, "@")
    }

    #[test]
    fn notes_kernels_however_they_are_cast() {
        assert_eq!(translated("p = (void*)sum<1>"), "p = (void*)@sum<1>");
        assert_eq!(translated("p = (void const *)(&::ns::sum<1>)"), "p = (void const *)@(&::ns::sum<1>)");
        assert_eq!(translated("f(reinterpret_cast<const void*>(&sum<1>))"), "f((const void*)@(&sum<1>))");
        assert_eq!(translated("hipLaunchKernel((void*)any, 1)"), "hipLaunchKernel((void*)@any, 1)");
    }

    #[test]
    fn leaves_other_casts_and_declarations() {
        for source in
            ["p = (void*)data", "p = (void**)sum", "void f(void*) noexcept;", "hipLaunchKernel(const void*, int)"]
        {
            assert_eq!(translated(source), source);
        }
    }
}
