//! Rewrites the GPU syntax that macros cannot make C++ of: `<<<...>>>`, `extern __shared__`, device variables,
//! and kernels that are cast to `void*`.
//!
//! It works on preprocessed source, so launches in macros and headers need no care. No line is added or removed,
//! and the preprocessor's line markers keep messages and debuggers on the user's own lines. Whatever it cannot make
//! sense of is left for the compiler to report.

mod casts;
mod tokens;
mod variables;

use std::borrow::Cow;
use std::ops::Range;

use tokens::Tokens;

/// Keep the qualifiers of kernels and variables from expanding while the source is preprocessed.
pub(crate) const PREPROCESSOR_FLAGS: [&str; 5] = [
    "-D__global__=__global__",
    "-D__shared__=__shared__",
    "-D__device__=__device__",
    "-D__constant__=__constant__",
    "-D__managed__=__managed__",
];

/// Words that can stand before a kernel's name without being part of it.
const STATEMENT_KEYWORDS: [&[u8]; 4] = [b"return", b"else", b"do", b"co_return"];

struct Edit {
    bytes: Range<usize>,
    text: Vec<u8>,
}

fn edit(bytes: Range<usize>, text: impl Into<Vec<u8>>) -> Edit {
    Edit { bytes, text: text.into() }
}

/// The source as C++. Borrowed means that the original file compiles as it is.
pub(crate) fn translate(source: &[u8]) -> Cow<'_, [u8]> {
    let tokens = Tokens::new(source);
    let (mut edits, mut qualifiers) = (Vec::new(), Vec::new());
    for &at in tokens.landmarks() {
        let (replacement, rewrite) = match tokens.text(at) {
            b"__shared__" => (Some("thread_local"), dynamic_shared(&tokens, at)),
            b"__managed__" | b"__global__" => (Some(""), None),
            word if variables::is_qualifier(word) => (Some(""), variables::per_device(&tokens, at)),
            _ => (None, launch(&tokens, at)),
        };
        qualifiers.extend(replacement.map(|text| edit(tokens.bytes(at), text)));
        edits.extend(rewrite.unwrap_or_default());
    }
    edits.extend(casts::of_kernels(&tokens));
    if edits.is_empty() {
        return Cow::Borrowed(source);
    }
    edits.extend(qualifiers);
    edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    let (mut output, mut copied) = (Vec::with_capacity(source.len()), 0);
    for Edit { bytes, text } in edits {
        // Edits overlap only in source that is malformed anyway.
        if bytes.start >= copied {
            output.extend_from_slice(&source[copied..bytes.start]);
            output.extend_from_slice(&text);
            copied = bytes.end;
        }
    }
    output.extend_from_slice(&source[copied..]);
    Cow::Owned(output)
}

/// `kernel<<<shape>>>` becomes the call of `symlane::cpu::launcher` that `hipLaunchKernelGGL` also makes.
fn launch(tokens: &Tokens, opening: usize) -> Option<Vec<Edit>> {
    let last = opening.checked_sub(1).filter(|&last| !tokens.is(last, "operator"))?;
    let (first, closing) = (kernel_start(tokens, last)?, closing_chevrons(tokens, opening + 3)?);
    let kernel = tokens.on_one_line(first..opening);
    let name = kernel.escape_ascii().to_string();
    let before: [&[u8]; 9] = [
        b" ::symlane::cpu::launcher(\"",
        name.as_bytes(),
        b"\", [&](auto symlaneProbe) -> decltype(symlaneProbe(",
        &kernel,
        b")) { return symlaneProbe(",
        &kernel,
        b"); }, [&](const auto&... symlaneArguments) -> decltype(",
        &kernel,
        b"(symlaneArguments...)) ",
    ];
    let start = tokens.bytes(first).start;
    let mut edits = vec![edit(start..start, [&before.concat()[..], b"{ "].concat())];
    let replacements = [(opening, "(symlaneArguments...); }, "), (closing, ")")];
    for (at, text) in replacements {
        edits.extend([text, "", ""].into_iter().zip(at..).map(|(text, at)| edit(tokens.bytes(at), text)));
    }
    Some(edits)
}

/// The first token of the postfix expression that ends at `last`, such as `ns::sum<T, (N > 4)>` or `table[i].run`.
fn kernel_start(tokens: &Tokens, last: usize) -> Option<usize> {
    let is_name = |at: usize| tokens.is_word(at) && !STATEMENT_KEYWORDS.contains(&tokens.text(at));
    let mut at = last;
    loop {
        if tokens.is(at, ">") {
            at = template_opening(tokens, at)?.checked_sub(1)?;
        } else if tokens.is(at, ")") || tokens.is(at, "]") {
            let opening = tokens.partner(at)?;
            let before = opening.wrapping_sub(1);
            // A parenthesis after another is taken to follow the condition of an `if` or a loop.
            if !(tokens.is(at, "]") || is_name(before) || tokens.is(before, ">") || tokens.is(before, "]")) {
                return Some(opening);
            }
            at = before;
        } else if is_name(at) {
            let joint = at.wrapping_sub(if tokens.is(at.wrapping_sub(1), "template") { 2 } else { 1 });
            let before = joint.wrapping_sub(1);
            if tokens.is(joint, "::") && !is_name(before) && !tokens.is(before, ">") {
                return Some(joint);
            }
            if !["::", ".", "->"].iter().any(|text| tokens.is(joint, text)) {
                return Some(at);
            }
            at = before;
        } else {
            return None;
        }
    }
}

fn template_opening(tokens: &Tokens, closing: usize) -> Option<usize> {
    let (mut at, mut depth) = (closing, 0);
    loop {
        match tokens.text(at) {
            b">" if !tokens.touches_next(at, "=") => depth += 1,
            b"<" if tokens.touches_next(at.checked_sub(1)?, "<") && tokens.is(at - 1, "<") => at -= 1,
            b"<" if !tokens.touches_next(at, "=") => depth -= 1,
            b")" | b"]" | b"}" => at = tokens.partner(at)?,
            b";" | b"(" | b"[" | b"{" => return None,
            _ => {}
        }
        if depth == 0 {
            return Some(at);
        }
        at = at.checked_sub(1)?;
    }
}

/// The `>>>` that ends a launch's shape. Nested templates can end that way too, but not end the statement.
fn closing_chevrons(tokens: &Tokens, mut at: usize) -> Option<usize> {
    let mut first_candidate = None;
    while !matches!(tokens.text(at), b"" | b";" | b")" | b"]" | b"}") && !tokens.is_run(at, "<") {
        if tokens.is_run(at, ">") && tokens.is(at + 3, "(") {
            if matches!(tokens.text(tokens.partner(at + 3)? + 1), b";" | b")") {
                return Some(at);
            }
            first_candidate.get_or_insert(at);
        }
        at = tokens.after(at)?;
    }
    first_candidate
}

/// `extern __shared__ T name[];` becomes a reference, one for each OS thread, to that thread's dynamic shared memory.
fn dynamic_shared(tokens: &Tokens, keyword: usize) -> Option<Vec<Edit>> {
    let ends_statement = |at: &usize| matches!(tokens.text(*at), b"" | b";" | b"{" | b"}");
    let earlier = (0..keyword).rev().take_while(|at| !ends_statement(at));
    let mut declaration = earlier.chain((keyword..).take_while(|at| !ends_statement(at)));
    let storage = declaration.find(|&at| tokens.is(at, "extern"))?;
    let mut edits = vec![edit(tokens.bytes(storage), "static")];
    let (mut at, mut needs_initializer) = (keyword, false);
    loop {
        let bytes = tokens.bytes(at);
        if tokens.is_word(at) && tokens.is(at + 1, "[") && tokens.is(at + 2, "]") {
            edits.extend([edit(bytes.start..bytes.start, "(&"), edit(bytes.end..bytes.end, ")")]);
            needs_initializer = true;
        } else if (tokens.is(at, ",") || tokens.is(at, ";")) && std::mem::take(&mut needs_initializer) {
            edits.push(edit(bytes.start..bytes.start, " = ::symlane::cpu::DynamicShared{}"));
        }
        if ends_statement(&at) {
            return Some(edits).filter(|edits| edits.len() > 1);
        }
        at = tokens.after(at)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(source: &str) -> String {
        String::from_utf8(translate(source.as_bytes()).into_owned()).unwrap()
    }

    /// The kernel and the shape that the first launch was taken to have.
    fn parts(source: &str) -> (String, String) {
        let output = translated(source);
        let between = |from: &str, to: &str| {
            let rest = output.split_once(from).unwrap_or_else(|| panic!("{output}")).1;
            rest.split_once(to).unwrap_or_else(|| panic!("{output}")).0.to_owned()
        };
        (between("launcher(\"", "\", [&]"), between("(symlaneArguments...); }, ", ")(x)"))
    }

    #[test]
    fn finds_the_whole_kernel_and_no_more() {
        let kernels = [
            "k",
            "::k",
            "a::b<int>::template k<T>",
            "k<std::pair<A, B<C>>, (1 > 2)>",
            "k<1 << 4, N >= 2>",
            "(*pointer)",
            "this->table[i + 1].run",
            "choose<T>(1, 2)",
        ];
        for kernel in kernels {
            for before in ["", "f(); ", "if (a > b) ", "else ", "return ", "case 1: ", "a ? (void)0 : "] {
                assert_eq!(parts(&format!("{before}{kernel}<<<1, 2>>>(x);")).0, kernel, "after {before:?}");
            }
        }
    }

    #[test]
    fn finds_the_end_of_the_shape() {
        for shape in ["1, 2", "n >> 2, dim3{1, 2}, f(a > b)", "g<A<B<C>>>(), 2", "1, size<T>", "1'000, '>'"] {
            assert_eq!(parts(&format!("k<<<{shape}>>>(x);")).1, shape);
        }
        assert!(translated("k << <1, 2 >> >(x);").ends_with(" 1, 2 ) (x);"));
        assert_eq!(translated("a<<<1, 2>>>(x), b<<<3, 4>>>(y);").matches("launcher").count(), 2);
    }

    #[test]
    fn leaves_what_only_looks_like_gpu_syntax() {
        let sources = [
            r#"puts("k<<<1, 2>>>(x); \" extern __shared__ int a[];");"#,
            "auto text = u8R\"end(\")\" k<<<1, 2>>>(x);\n)end\";",
            "// k<<<1, 2>>>(x);\n/* k<<<1, 2>>>(x); */",
            "#pragma message k<<<1, 2>>>(x);\n",
            "friend Out& operator<<<A<B<C>>>(Out&);",
            "__shared__ int fixed[4]; extern thread_local int other[];",
        ];
        for source in sources {
            assert!(matches!(translate(source.as_bytes()), Cow::Borrowed(_)), "{source}");
        }
    }

    #[test]
    fn dynamic_shared_memory_becomes_a_reference() {
        assert_eq!(
            translated("{ extern alignas(16) __shared__ P<A, B> a[], b[][4]; __shared__ int c; }"),
            "{ static alignas(16) thread_local P<A, B> (&a)[] = ::symlane::cpu::DynamicShared{}, \
             (&b)[][4] = ::symlane::cpu::DynamicShared{}; thread_local int c; }"
        );
    }

    #[test]
    fn any_piece_of_a_source_keeps_its_lines() {
        let source =
            "if (a) ns::k<T,\n# 7 \"x.h\" 3\n(N > 1)>\n<<<g(R\"(\n)\"),\n'\\''>>>(x);\nextern\n__shared__ T a[\n];";
        for start in 0..source.len() {
            for end in start..=source.len() {
                let piece = &source[start..end];
                assert_eq!(translated(piece).matches('\n').count(), piece.matches('\n').count(), "{piece:?}");
            }
        }
    }
}
