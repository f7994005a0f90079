//! Writes the C twins of the layouts that `symlane-device-api` declares.

use std::collections::BTreeSet;

use symlane_device_api::declare::{Binding, Constant, Field, Function, Header, Item, Type};
use symlane_device_api::{ABI_HASH, HEADERS, net_plugin};

const BANNER: &str = "/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */\n\
    /* clang-format off */\n#pragma once\n";

/// The name and text of each file under `symlane/abi/`.
pub fn generated_headers() -> Vec<(&'static str, String)> {
    let hash = format!("{BANNER}\n#define SYMLANE_ABI_HASH {ABI_HASH:#018x}ull\n");
    let version = format!(
        "{BANNER}\n#define SYMLANE_VERSION_MAJOR {}\n#define SYMLANE_VERSION_MINOR {}\n#define SYMLANE_VERSION_PATCH {}\n",
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH")
    );
    let declared = HEADERS.iter().chain([&net_plugin::HEADER]).map(|header| (header.file, header_text(header)));
    declared.chain([("hash.h", hash), ("version.h", version)]).collect()
}

fn header_text(header: &Header) -> String {
    let includes = ["symlane/detail/abi_support.h"].iter().chain(header.includes);
    let includes: String = includes.map(|path| format!("#include <{path}>\n")).collect();
    let mut tags = BTreeSet::new();
    for ty in header.items.iter().flat_map(types_in) {
        collect_tags(ty, &mut tags);
    }
    let tags: String = tags.iter().map(|tag| format!("{tag};\n")).collect();
    let parts = [BANNER.to_owned(), includes, tags].into_iter().chain(header.items.iter().map(item_text));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn types_in(item: &Item) -> Vec<Type> {
    match *item {
        Item::Struct { fields, .. } => fields.iter().map(|field| field.ty).collect(),
        Item::Functions(functions) => {
            functions.iter().flat_map(|f| f.parameters.iter().map(|(_, ty)| *ty).chain([f.result])).collect()
        }
        _ => Vec::new(),
    }
}

/// In C, a tag first met in a parameter list would name a new type, so the tags pointed to are declared up front.
fn collect_tags(ty: Type, tags: &mut BTreeSet<&'static str>) {
    match ty {
        Type::Pointer(&Type::Named(name)) | Type::ConstPointer(&Type::Named(name)) if name.starts_with("struct ") => {
            tags.insert(name);
        }
        Type::Pointer(inner) | Type::ConstPointer(inner) | Type::Array(inner, _) => collect_tags(*inner, tags),
        Type::Callback(_, parameters) => parameters.iter().for_each(|inner| collect_tags(*inner, tags)),
        Type::Named(_) | Type::Padding => {}
    }
}

fn item_text(item: &Item) -> String {
    match *item {
        Item::Struct { docs, name, size, fields } => comment(docs, "") + &struct_text(name, size, fields),
        Item::Enum { docs, name, values } => {
            let line = |value: &Constant| format!("{}  {} = {}", comment(value.docs, "  "), value.name, value.value);
            let values = values.iter().map(line).collect::<Vec<_>>().join(",\n");
            format!("{}typedef enum {{\n{values}\n}} {name};\n", comment(docs, ""))
        }
        Item::Flags { docs, prefix, bits } => comment(docs, "") + &macros_text(prefix, bits),
        Item::Constants(constants) => macros_text("", constants),
        Item::Typedef { docs, name, ty } => format!("{}typedef {};\n", comment(docs, ""), declaration(ty, name)),
        Item::Functions(functions) => functions.iter().map(function_text).collect(),
    }
}

fn struct_text(name: &str, size: usize, fields: &[Field]) -> String {
    let (mut members, mut offsets) = (String::new(), String::new());
    for field in fields.iter().filter(|field| !matches!(field.ty, Type::Padding)) {
        let member = field.c_name.first().map_or_else(|| camel_case(field.name), |given| (*given).to_owned());
        members += &format!("{}  {};\n", comment(field.docs, "  "), declaration(field.ty, &member));
        offsets += &format!("SYMLANE_ASSERT_OFFSET({name}, {member}, {});\n", field.offset);
    }
    format!("typedef struct {name} {{\n{members}}} {name}_t;\nSYMLANE_ASSERT_SIZE({name}, {size});\n{offsets}")
}

fn macros_text(prefix: &str, constants: &[Constant]) -> String {
    let line = |constant: &Constant| {
        let value = match constant.value {
            value if value < 0 => format!("({value})"),
            value if value > u32::MAX.into() => format!("{value:#x}ull"),
            value if value > i32::MAX.into() => format!("{value:#x}u"),
            value => value.to_string(),
        };
        format!("{}#define {prefix}{} {value}\n", comment(constant.docs, ""), constant.name)
    };
    constants.iter().map(line).collect()
}

/// NCCL's calls have a second name, by which a profiler that defines the first reaches the library.
fn function_text(function: &Function) -> String {
    let twin = function.name.starts_with("nccl").then(|| prototype(function, &format!("p{}", function.name)));
    comment(function.docs, "") + &prototype(function, function.name) + &twin.unwrap_or_default()
}

fn prototype(function: &Function, name: &str) -> String {
    let parameters = function.parameters.iter().map(|(name, ty)| declaration(*ty, &camel_case(name)));
    let call = format!("{name}({})", parameter_list(parameters));
    let symbol = match function.binding {
        Binding::Prefixed => format!(" SYMLANE_SYMBOL({name})"),
        Binding::PerPlatform => format!(" SYMLANE_PLATFORM_SYMBOL({name})"),
        Binding::Plain => String::new(),
    };
    format!("SYMLANE_EXTERN_C {}{symbol};\n", declaration(function.result, &call))
}

fn parameter_list(parameters: impl Iterator<Item = String>) -> String {
    parameters.reduce(|list, next| format!("{list}, {next}")).unwrap_or_else(|| "void".to_owned())
}

/// C declares inside out: each layer of the type wraps the declarator so far.
fn declaration(ty: Type, declarator: &str) -> String {
    match ty {
        Type::Named(name) => {
            let bare = declarator.trim_start_matches('*');
            format!("{name}{} {bare}", &declarator[..declarator.len() - bare.len()]).trim_end().to_owned()
        }
        Type::Pointer(to @ Type::Array(..)) => declaration(*to, &format!("(*{declarator})")),
        Type::Pointer(to) => declaration(*to, &format!("*{declarator}")),
        Type::ConstPointer(to @ Type::Named(_)) => format!("const {}", declaration(Type::Pointer(to), declarator)),
        Type::ConstPointer(to) => declaration(*to, &format!("const* {declarator}")),
        Type::Array(element, length) => declaration(*element, &format!("{declarator}[{length}]")),
        Type::Callback(result, parameters) => {
            let parameters = parameter_list(parameters.iter().map(|ty| declaration(*ty, "")));
            declaration(*result, &format!("(*{declarator})({parameters})"))
        }
        Type::Padding => unreachable!("padding is only ever a field, and those are left to the C compiler"),
    }
}

fn camel_case(snake_case: &str) -> String {
    let mut words = snake_case.split('_').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

fn comment(docs: &[&str], indent: &str) -> String {
    if docs.is_empty() { String::new() } else { format!("{indent}/*{} */\n", docs.join(&format!("\n{indent} *"))) }
}

#[cfg(test)]
mod tests {
    use std::ffi::c_void;
    use std::path::Path;

    use symlane_device_api::declare::{Char, Shared};

    use super::*;

    #[test]
    fn committed_headers_are_current() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/symlane/abi");
        let headers = generated_headers();
        for (file, text) in &headers {
            let committed = std::fs::read_to_string(folder.join(file)).unwrap_or_default();
            assert!(committed == *text, "{file} is stale: run `cargo run -p symlane-headers --example generate`");
        }
        assert_eq!(folder.read_dir().unwrap().count(), headers.len(), "a file in {folder:?} is no longer generated");
    }

    #[test]
    fn spells_declarators_as_c_does() {
        type Callback = Option<unsafe extern "C" fn(*const c_void, usize) -> i32>;
        assert_eq!(declaration(<*mut *mut c_void>::TYPE, "x"), "void** x");
        assert_eq!(declaration(<*mut *const Char>::TYPE, "x"), "const char** x");
        assert_eq!(declaration(<*const *mut u8>::TYPE, "x"), "uint8_t* const* x");
        assert_eq!(declaration(<[*mut u32; 4]>::TYPE, "x"), "uint32_t* x[4]");
        assert_eq!(declaration(<*mut [u32; 4]>::TYPE, "x"), "uint32_t (*x)[4]");
        assert_eq!(declaration(Callback::TYPE, "x"), "int (*x)(const void*, size_t)");
    }
}
