//! What the expressions and types of JavaScript and TypeScript refer to.

use crate::languages::{
    idioms::{field_text, parts},
    scopes::{Reference, Root, Step},
    syntax::Node,
};

pub fn reference(node: &Node) -> Option<Reference> {
    match &*node.kind() {
        "identifier" | "member_expression" if is_exports(node) => {
            Some(Reference::to(Root::ThisFile))
        }
        "member_expression" if field_text(node, "property") == "prototype" => named(node, "object"),
        "assignment_expression" => named(node, "left"),
        "call_expression" if node.field("function")?.text() == "require" => {
            Some(module(parts(&node.field("arguments")?).first()?))
        }
        "generic_type" if field_text(node, "name") == "Promise" => {
            Some(reference(parts(&node.field("type_arguments")?).first()?)?.then(Step::Wrap))
        }
        "generic_type" => named(node, "name"),
        "union_type" => match &parts(node)[..] {
            [only, other] if matches!(&*other.text(), "null" | "undefined") => reference(only),
            _ => None,
        },
        _ => Reference::common(node, reference),
    }
}

pub fn named(node: &Node, field: &str) -> Option<Reference> {
    reference(&node.field(field)?)
}

pub fn is_exports(node: &Node) -> bool {
    matches!(&*node.text(), "exports" | "module.exports")
}

fn module(string: &Node) -> Reference {
    Reference::to(Root::Module(string.text().trim_matches(['"', '\'']).to_owned()))
}

pub fn source(statement: &Node) -> Option<Reference> {
    statement.field("source").map(|it| module(&it))
}
