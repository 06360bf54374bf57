//! Go's package-level names and imports. The compiler finds a use of a name that is gone, unless a
//! build tag hides it.

use super::Go;
use crate::languages::{
    declarations::ReadFile,
    idioms::{field_text, parts},
    modules::{Modules, Taken},
    paths::{ancestors, file_name, folder, is_within, join},
    syntax::Node,
};

impl Modules for Go {
    fn names_defined_by<'a>(&self, node: &Node<'a>) -> Vec<Node<'a>> {
        let definitions = match &*node.kind() {
            "function_declaration" => vec![node.clone()],
            "const_declaration" | "type_declaration" | "var_declaration" => parts(node),
            _ => Vec::new(),
        };
        definitions.iter().filter_map(|it| it.field("name")).collect()
    }

    fn taken_by(&self, node: &Node) -> Vec<Taken> {
        if node.kind() != "import_spec" {
            return Vec::new();
        }
        let module = field_text(node, "path").trim_matches('"').to_owned();
        let alias =
            node.field("name").map_or(file_name(&module).into(), |it| it.text()).into_owned();
        vec![Taken::Module { module, alias }]
    }

    fn brings_unknown_names(&self, node: &Node) -> bool {
        node.kind() == "import_declaration" && node.dfs().any(|it| it.kind() == "dot")
    }

    /// A dependency may end in a folder of the same name, so it takes two folders to tell.
    fn module_leads_to(&self, _user: &str, module: &str, target: &str) -> bool {
        let package = folder(target);
        package.contains('/') && module.ends_with(&format!("/{package}"))
    }

    fn files_of_module(
        &self,
        user: &str,
        module: &str,
        files: &[String],
        read: ReadFile,
    ) -> Vec<String> {
        let manifest = ancestors(user).find_map(|root| Some((root, read(&join(root, "go.mod"))?)));
        let Some((root, manifest)) = manifest else {
            return self.files_led_to(user, module, files);
        };
        let own = manifest.lines().find_map(|line| line.strip_prefix("module "));
        let own = own.map(|it| it.trim().trim_matches('"')).filter(|it| is_within(module, it));
        let Some(own) = own else { return Vec::new() };
        let package = join(root, module[own.len()..].trim_start_matches('/'));
        let is_part = |path: &&String| {
            folder(path) == package.trim_end_matches('/') && !path.ends_with("_test.go")
        };
        files.iter().filter(is_part).cloned().collect()
    }

    fn shares_names_with(&self, user: &str, target: &str) -> bool {
        folder(user) == folder(target)
    }

    fn built_in_names(&self) -> &'static str {
        "any clear comparable max min"
    }
}
