//! Rust's items, and the paths from `crate` that name them. The compiler finds every other use,
//! unless it is behind a feature that is off.

use super::Rust;
use crate::languages::{
    declarations::ReadFile,
    idioms::{field_text, is_any, parts},
    modules::{Modules, Taken},
    paths::{ancestors, file_name, folder, is_within, join},
    syntax::Node,
};

const ITEMS: [&str; 7] = [
    "const_item",
    "enum_item",
    "function_item",
    "static_item",
    "struct_item",
    "trait_item",
    "type_item",
];

impl Modules for Rust {
    fn names_defined_by<'a>(&self, node: &Node<'a>) -> Vec<Node<'a>> {
        Vec::from_iter(node.field("name").filter(|_| is_any(node, &ITEMS)))
    }

    fn taken_by(&self, node: &Node) -> Vec<Taken> {
        let names = match &*node.kind() {
            "scoped_identifier" | "scoped_type_identifier" => Vec::from_iter(node.field("name")),
            "scoped_use_list" => node.field("list").map(|it| parts(&it)).unwrap_or_default(),
            _ => return Vec::new(),
        };
        let module = field_text(node, "path");
        let taken = |it: &Node| {
            let name = it.text().into_owned();
            Taken::Name { module: module.clone(), alias: name.clone(), name }
        };
        names.iter().map(taken).collect()
    }

    fn brings_unknown_names(&self, node: &Node) -> bool {
        is_any(node, &["expression_statement", "macro_invocation"])
            || node.kind() == "use_declaration" && node.text().contains('*')
    }

    fn module_leads_to(&self, user: &str, module: &str, target: &str) -> bool {
        let Some(((root, _), path)) = user.rsplit_once("src/").zip(module.strip_prefix("crate"))
        else {
            return false;
        };
        let place = format!("{root}src{}", path.replace("::", "/"));
        matches!(target.strip_prefix(&place), Some(".rs" | "/mod.rs" | "/lib.rs"))
    }

    /// `module` is `crate`, `super`, a child such as `self::parse`, or the name of a crate.
    fn files_of_module(
        &self,
        user: &str,
        module: &str,
        files: &[String],
        read: ReadFile,
    ) -> Vec<String> {
        let is_root = matches!(file_name(user), "lib.rs" | "main.rs")
            || matches!(file_name(folder(user)), "benches" | "bin" | "examples" | "tests")
                && read(&join(folder(user), "mod.rs")).is_none();
        let own = match is_root || file_name(user) == "mod.rs" {
            true => folder(user),
            false => user.trim_end_matches(".rs"),
        };
        let holding = |place: &str| {
            let endings = [".rs", "/mod.rs", "/lib.rs", "/main.rs"];
            endings.iter().map(|it| format!("{place}{it}")).find(|path| files.contains(path))
        };
        Vec::from_iter(match module.strip_prefix("self::") {
            Some(child) => holding(&join(own, child)),
            None if module == "super" => holding(folder(own)),
            None if module == "crate" && is_root => Some(user.to_owned()),
            None if module == "crate" => {
                let mut roots =
                    ancestors(user).flat_map(|it| [join(it, "lib.rs"), join(it, "main.rs")]);
                roots.find(|path| files.contains(path))
            }
            None => files.iter().find(|path| is_library(path, module, user, read)).cloned(),
        })
    }

    fn built_in_names(&self) -> &'static str {
        "align_of drop size_of size_of_val"
    }
}

/// Whether `path` is the root of the library `name`, which is the user's own or has a folder named
/// after it.
fn is_library(path: &str, name: &str, user: &str, read: ReadFile) -> bool {
    let Some(package) = path.strip_suffix("src/lib.rs").map(|it| it.trim_end_matches('/')) else {
        return false;
    };
    let is_named = |manifest: String| {
        let manifest = manifest.parse::<toml::Table>().unwrap_or_default();
        let given =
            ["lib", "package"].iter().find_map(|it| manifest.get(*it)?.get("name")?.as_str());
        given.is_some_and(|it| it.replace('-', "_") == name)
    };
    (is_within(user, package) || name.ends_with(&file_name(package).replace('-', "_")))
        && read(&join(package, "Cargo.toml")).is_some_and(is_named)
}
