//! How the files of each language define names, and reach the names of other files.

use super::{
    declarations::ReadFile,
    paths::{file_name, folder, is_within, stem},
    syntax::Node,
};

/// What a language knows about names across files. The defaults suit one that has no grammar.
pub trait Modules {
    /// The names that a top-level `node` defines.
    fn names_defined_by<'a>(&self, _node: &Node<'a>) -> Vec<Node<'a>> {
        Vec::new()
    }

    /// What `node` takes from other modules.
    fn taken_by(&self, _node: &Node) -> Vec<Taken> {
        Vec::new()
    }

    /// Whether a top-level `node` gives its file names that it does not spell out.
    fn brings_unknown_names(&self, _node: &Node) -> bool {
        false
    }

    /// Whether `module`, as the file `user` spells it, is the file `target` or holds it.
    fn module_leads_to(&self, _user: &str, _module: &str, _target: &str) -> bool {
        false
    }

    /// The ones among `files` that make up `module`, as the file `user` spells it.
    fn files_of_module(
        &self,
        user: &str,
        module: &str,
        files: &[String],
        _read: ReadFile,
    ) -> Vec<String> {
        self.files_led_to(user, module, files)
    }

    /// The ones among `files` that [`Self::module_leads_to`].
    fn files_led_to(&self, user: &str, module: &str, files: &[String]) -> Vec<String> {
        // A module names its file or its folder, unless it only climbs. This test is the cheaper.
        let may_fit = |path: &&String| {
            module.contains(stem(path))
                || module.ends_with(file_name(folder(path)))
                || module.ends_with(['.', '/']) && is_within(user, folder(path))
        };
        let led_to =
            files.iter().filter(may_fit).filter(|it| self.module_leads_to(user, module, it));
        led_to.cloned().collect()
    }

    /// Whether `user` sees the names of `target` without importing them.
    fn shares_names_with(&self, user: &str, target: &str) -> bool {
        user == target
    }

    /// The built-in names that projects define again, separated by spaces.
    fn built_in_names(&self) -> &'static str {
        ""
    }
}

pub enum Taken {
    /// One name of a module, which the file calls `alias`.
    Name { module: String, name: String, alias: String },
    /// A whole module, which the file calls `alias`.
    Module { module: String, alias: String },
}
