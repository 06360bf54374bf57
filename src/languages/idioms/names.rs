//! The names that a file defines and uses. Where a name may be either, it counts as defined.

use std::collections::{BTreeMap, BTreeSet};

use super::{above, field_text, function_in, is_any, parts, source::Source};
use crate::languages::{
    modules::Taken,
    syntax::{Node, lines_of},
};

/// The kinds of node that only read the names directly inside them.
const READERS: [&str; 19] = [
    "argument_list",
    "arguments",
    "attribute",
    "binary_expression",
    "binary_operator",
    "boolean_operator",
    "call",
    "call_expression",
    "comparison_operator",
    "decorator",
    "interpolation",
    "member_expression",
    "new_expression",
    "parenthesized_expression",
    "return_statement",
    "selector_expression",
    "subscript",
    "subscript_expression",
    "template_substitution",
];

/// The kinds of node that take a member of something, as `a.b` does.
const MEMBERS: [&str; 3] = ["attribute", "member_expression", "selector_expression"];

#[derive(Default)]
pub struct Names {
    /// The top-level names.
    pub defined: BTreeSet<String>,
    /// The methods of the classes that inherit nothing, each with its class.
    pub methods: BTreeMap<String, String>,
    /// Every name that the file may define, import, or look up by a string.
    pub bound: BTreeSet<String>,
    /// Whether the file has names that it does not spell out.
    pub is_open: bool,
    pub uses: Vec<Use>,
}

pub struct Use {
    pub name: String,
    pub line: u32,
    pub through: Through,
}

/// How a use reaches its name.
pub enum Through {
    Scope,
    Module(String),
    /// The name is a member of the value that has this text.
    Value(String),
}

impl Names {
    pub fn of(source: &Source) -> Self {
        let (mut names, language) = (Self::default(), source.language);
        let mut aliases = BTreeMap::new();
        source.walk(|node, around| {
            if around.len() == 1 {
                names.is_open |= language.brings_unknown_names(node);
                let defined = language.names_defined_by(node);
                names.defined.extend(defined.iter().map(|it| it.text().into_owned()));
            }
            for taken in language.taken_by(node) {
                match taken {
                    Taken::Module { module, alias } => _ = aliases.insert(alias, module),
                    // An import that may fail has another to fall back on.
                    Taken::Name { .. } if around.iter().any(|it| it.kind() == "try_statement") => {}
                    Taken::Name { module, name, .. } => {
                        names.add_use(name, node, Through::Module(module))
                    }
                }
            }
            if node.kind().contains("class_de") && language.heritage(node).is_none() {
                names.add_methods(node);
            }
            if node.is_leaf() {
                names.add_leaf(node, around);
            }
        });
        for used in &mut names.uses {
            if let Through::Value(value) = &used.through
                && let Some(module) = aliases.get(value)
            {
                used.through = Through::Module(module.clone());
            }
        }
        names
    }

    fn add_methods(&mut self, class: &Node) {
        let members = class.field("body").map(|body| parts(&body)).unwrap_or_default();
        let members = members.into_iter().map(|it| it.field("definition").unwrap_or(it));
        let methods = members.filter(|it| it.field("parameters").is_some());
        self.methods.extend(methods.map(|it| (field_text(&it, "name"), field_text(class, "name"))));
    }

    fn add_leaf(&mut self, node: &Node, around: &[Node]) {
        const MAX_RECEIVER_BYTES: usize = 100;
        let (Some(parent), kind) = (above(around, 1), node.kind()) else { return };
        if !kind.contains("identifier") && !is_any(node, &["string_content", "string_fragment"]) {
            return;
        }
        let name = node.text().into_owned();
        let receiver = is_any(parent, &MEMBERS).then(|| parent.child(0)).flatten();
        let is_assigned = || {
            let assignment = above(around, 2).filter(|it| it.kind().starts_with("assignment"));
            assignment.and_then(|it| it.child(0)).is_some_and(|it| it.node_id() == parent.node_id())
        };
        match receiver.filter(|it| it.node_id() != node.node_id()) {
            Some(_) if is_assigned() => _ = self.bound.insert(name),
            Some(receiver) if receiver.range().len() > MAX_RECEIVER_BYTES => {}
            Some(receiver) => {
                self.add_use(name, node, Through::Value(receiver.text().into_owned()))
            }
            None if is_any(parent, &READERS) || is_called_in_a_macro(node, around) => {
                self.add_use(name, node, Through::Scope)
            }
            None => _ = self.bound.insert(name),
        }
    }

    fn add_use(&mut self, name: String, node: &Node, through: Through) {
        self.uses.push(Use { name, line: *lines_of(node).start(), through });
    }
}

/// A macro's arguments are bare tokens, so there a call is a name with parentheses after it.
fn is_called_in_a_macro(name: &Node, around: &[Node]) -> bool {
    let opens_a_value =
        |before: Node| !before.is_named() && !is_any(&before, &[".", "::", "fn", "struct", "#"]);
    above(around, 1).is_some_and(|it| it.kind() == "token_tree")
        && function_in(around).is_some()
        && name.prev().is_some_and(opens_a_value)
        && name.next().and_then(|it| it.child(0)).is_some_and(|it| it.kind() == "(")
}
