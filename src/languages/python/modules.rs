//! Python's top-level names and imports.

use super::Python;
use crate::languages::{
    declarations::ReadFile,
    idioms::{field_text, parts},
    modules::{Modules, Taken},
    paths::{ancestors, file_name, join},
    syntax::Node,
};

impl Modules for Python {
    fn names_defined_by<'a>(&self, node: &Node<'a>) -> Vec<Node<'a>> {
        let name = match &*node.kind() {
            "class_definition" | "function_definition" => node.field("name"),
            "decorated_definition" => node.field("definition").and_then(|it| it.field("name")),
            "expression_statement" => {
                node.child(0).filter(|it| it.kind() == "assignment").and_then(|it| it.field("left"))
            }
            _ => None,
        };
        Vec::from_iter(name.filter(|it| it.kind() == "identifier"))
    }

    fn taken_by(&self, node: &Node) -> Vec<Taken> {
        if !matches!(&*node.kind(), "import_statement" | "import_from_statement") {
            return Vec::new();
        }
        let from = field_text(node, "module_name");
        let taken = |entry: Node| {
            let name = entry.field("name").unwrap_or(entry.clone()).text().into_owned();
            let alias = entry.field("alias").map_or(name.clone(), |it| it.text().into_owned());
            if from.is_empty() {
                return vec![Taken::Module { module: name, alias }];
            }
            // What is taken from a package may be one of its modules.
            let dot = if from.ends_with('.') { "" } else { "." };
            let module =
                Taken::Module { module: format!("{from}{dot}{name}"), alias: alias.clone() };
            vec![module, Taken::Name { module: from.clone(), name, alias }]
        };
        node.field_children("name").flat_map(taken).collect()
    }

    fn brings_unknown_names(&self, node: &Node) -> bool {
        field_text(node, "name") == "__getattr__"
            || node.text().contains("globals()")
            || node.dfs().any(|it| it.kind() == "wildcard_import")
            || node.kind() == "expression_statement"
                && parts(node).iter().any(|it| it.text().starts_with("sys.modules["))
    }

    fn module_leads_to(&self, user: &str, module: &str, target: &str) -> bool {
        let target = target.rsplit_once('.').map_or(target, |(path, _)| path);
        let target = target.trim_end_matches("/__init__");
        let name = module.trim_start_matches('.');
        let path = name.replace('.', "/");
        if let Some(levels) = (module.len() - name.len()).checked_sub(1) {
            let package = ancestors(user).nth(levels);
            return package.is_some_and(|it| join(it, &path).trim_end_matches('/') == target);
        }
        // A lone name such as `json` means a file of that name only at the root of the sources.
        let root = target.strip_suffix(&path).and_then(|it| it.strip_suffix('/'));
        target == path
            || root.is_some_and(|it| name.contains('.') || matches!(file_name(it), "src" | "lib"))
    }

    fn files_of_module(
        &self,
        user: &str,
        module: &str,
        files: &[String],
        read: ReadFile,
    ) -> Vec<String> {
        let mut found = self.files_led_to(user, module, files);
        if !module.starts_with('.') {
            // A script finds the modules beside it, and those of the folders around it.
            let relative = |levels| format!("{}{module}", ".".repeat(levels + 1));
            let around = (0..ancestors(user).count()).map(relative);
            found.extend(around.flat_map(|module| self.files_led_to(user, &module, files)));
            // An absolute name does not start inside a package.
            found.retain(|path| {
                let mut folders = ancestors(path.trim_end_matches("/__init__.py"));
                let root = folders.nth(module.matches('.').count()).unwrap_or_default();
                root.is_empty()
                    || file_name(root) == "src"
                    || read(&join(root, "__init__.py")).is_none()
            });
        }
        // Of several projects' namesakes, the nearest is meant.
        let nearness = |path: &String| {
            path.split('/').zip(user.split('/')).take_while(|(a, b)| a == b).count()
        };
        Vec::from_iter(found.into_iter().filter(|it| it.ends_with(".py")).max_by_key(nearness))
    }

    fn built_in_names(&self) -> &'static str {
        "abs aiter all anext any ascii bin bool breakpoint bytes callable chr compile dict dir \
         divmod enumerate eval exec filter float format hash hex id input int isinstance iter len \
         list map max min next object open ord pow print range repr reversed round set sorted str \
         sum super tuple type vars zip BaseExceptionGroup ConnectionError ExceptionGroup \
         FileExistsError FileNotFoundError ModuleNotFoundError PermissionError RecursionError \
         TimeoutError"
    }
}
