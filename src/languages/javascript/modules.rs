//! The top-level names of JavaScript and TypeScript, and both `import` and `require`.

use std::sync::LazyLock;

use regex::Regex;

use super::JavaScript;
use crate::languages::{
    declarations::ReadFile,
    idioms::{Idioms, field_text, is_any, parts},
    modules::{Modules, Taken},
    paths::{file_name, folder, resolve},
    pattern,
    syntax::Node,
};

static REQUIRE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^require\(["']([^"']+)["']\)$"#));

static PASSES_ON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)^export \*|^module\.exports = (.*\.\.\.|[\w. ]+\()|^Object\.assign\(|^/\*\s*global ",
    )
});

static ENDING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(/index)?((\.d)?\.[cm]?[jt]sx?)?$"));

impl Modules for JavaScript {
    fn names_defined_by<'a>(&self, node: &Node<'a>) -> Vec<Node<'a>> {
        let node = node.field("declaration").unwrap_or(node.clone());
        let name = |part: &Node<'a>| match &*part.kind() {
            "variable_declarator" => part.field("name").filter(|it| it.kind() == "identifier"),
            "assignment_expression" => {
                let member = part.field("left")?;
                field_text(&member, "object")
                    .ends_with("exports")
                    .then(|| member.field("property"))?
            }
            _ => None,
        };
        node.field("name").into_iter().chain(parts(&node).iter().filter_map(name)).collect()
    }

    fn taken_by(&self, node: &Node) -> Vec<Taken> {
        let (module, entries) = match &*node.kind() {
            "import_statement" | "export_statement" if node.field("source").is_some() => {
                let kinds = ["export_specifier", "import_specifier", "namespace_import"];
                let module = field_text(node, "source").trim_matches(['"', '\'']).to_owned();
                (module, node.dfs().filter(|it| is_any(it, &kinds)).collect())
            }
            "variable_declarator" => {
                let value = field_text(node, "value");
                let Some((found, name)) = REQUIRE.captures(&value).zip(node.field("name")) else {
                    return Vec::new();
                };
                let is_pattern = name.kind() == "object_pattern";
                (found[1].to_owned(), if is_pattern { parts(&name) } else { vec![name] })
            }
            _ => return Vec::new(),
        };
        let taken = |entry: Node| {
            let (module, text) = (module.clone(), entry.text());
            if is_any(&entry, &["identifier", "namespace_import"]) {
                let alias = text.rsplit(' ').next().unwrap_or_default().to_owned();
                return Taken::Module { module, alias };
            }
            let name = entry.field("name").or(entry.field("key"));
            let name = name.map_or(text, |it| it.text()).into_owned();
            let alias = entry.field("alias").or(entry.field("value"));
            let alias = alias.map_or(name.clone(), |it| it.text().into_owned());
            Taken::Name { module, name, alias }
        };
        entries.into_iter().map(taken).collect()
    }

    fn brings_unknown_names(&self, node: &Node) -> bool {
        PASSES_ON.is_match(&node.text())
    }

    fn module_leads_to(&self, user: &str, module: &str, target: &str) -> bool {
        let bare =
            |path: &str| ENDING.replace(&format!("/{path}"), "").trim_matches('/').to_owned();
        module.starts_with('.')
            && resolve(folder(user), module).is_some_and(|path| bare(&path) == bare(target))
    }

    fn files_of_module(
        &self,
        user: &str,
        module: &str,
        files: &[String],
        _read: ReadFile,
    ) -> Vec<String> {
        // By a convention of bundlers, `@/` and `~/` stand for the folder of the sources.
        let mut found = match module.strip_prefix("@/").or(module.strip_prefix("~/")) {
            Some(rest) => {
                let root = user.rsplit_once("src/").map(|(root, _)| format!("{root}src/"));
                self.files_led_to(&root.unwrap_or_default(), &format!("./{rest}"), files)
            }
            None => self.files_led_to(user, module, files),
        };
        found.retain(|path| !self.is_file_of_types(path));
        // A file that is named exactly comes first, and any file before a folder's index.
        let rank = |path: &String| (!module.ends_with(file_name(path)), path.matches('/').count());
        Vec::from_iter(found.into_iter().min_by_key(rank))
    }

    fn built_in_names(&self) -> &'static str {
        "AbortController AggregateError Blob Buffer CustomEvent Event EventTarget File FormData \
         Headers Map Promise ReadableStream Request Response Set Symbol TextDecoder TextEncoder URL \
         URLSearchParams WeakMap WebSocket __dirname __filename atob btoa clearTimeout console \
         crypto document escape fetch global globalThis isFinite isNaN navigator parseFloat \
         parseInt performance process queueMicrotask requestAnimationFrame require self \
         setImmediate setTimeout structuredClone window"
    }
}
