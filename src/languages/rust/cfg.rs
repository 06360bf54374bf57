//! Evaluates Rust's `cfg` attributes for a test build on this machine, with every feature on.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::words::split_names,
    languages::{declarations::is_this_platform, pattern},
};

/// An operator with its bracket, a name with its value if it has one, or a closing bracket.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<operator>\w+)\s*\(|(?<name>\w+)(?:\s*=\s*"(?<value>[^"]*)")?|\)"#)
});

/// Whether an attribute, given without its brackets, keeps a test from running.
pub(super) fn leaves_out(attribute: &str) -> bool {
    match split_names(attribute).next() {
        Some("ignore") => true,
        Some("cfg") => !holds(attribute),
        Some("cfg_attr") => attribute.split_once(',').is_some_and(|(condition, rest)| {
            rest.trim_start().starts_with("ignore") && holds(&format!("{condition})"))
        }),
        _ => false,
    }
}

fn holds(predicate: &str) -> bool {
    let mut open = Vec::<(&str, Vec<bool>)>::new();
    for token in TOKEN.captures_iter(predicate) {
        let part = |name| token.name(name).map(|found| found.as_str());
        if let Some(operator) = part("operator") {
            open.push((operator, Vec::new()));
            continue;
        }
        let value = match part("name") {
            Some(name) => is_set(name, part("value")),
            None => match open.pop() {
                Some(("any", values)) => values.contains(&true),
                Some(("not", values)) => !values.contains(&true),
                Some((_, values)) => !values.contains(&false),
                None => false,
            },
        };
        match open.last_mut() {
            Some((_, values)) => values.push(value),
            None => return value,
        }
    }
    false
}

fn is_set(name: &str, value: Option<&str>) -> bool {
    match (name, value) {
        ("feature" | "test" | "debug_assertions" | "target_has_atomic", _) => true,
        ("target_os" | "target_family" | "target_arch", Some(value)) => is_this_platform(value),
        ("target_pointer_width", Some(bits)) => bits == usize::BITS.to_string(),
        ("target_endian", Some("little")) | ("panic", Some("unwind")) => true,
        (name, None) => is_this_platform(name),
        _ => false,
    }
}
