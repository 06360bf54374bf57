//! The variables, imports, exports and calls of JavaScript and TypeScript.

mod definitions;
mod references;

use std::ops::Range;

use self::{
    definitions::{container, kind_defined_by, place_of, read_definition},
    references::{named, reference, source},
};
use super::JavaScript;
use crate::languages::{
    idioms::{field_text, parts},
    modules::Modules,
    scopes::{DEFAULT, EXPORTED, Place, Reader, Reference, Rules, Scoping},
    syntax::Node,
};

static RULES: Rules = Rules {
    blocks: &[
        "class_body",
        "for_statement",
        "interface_body",
        "object",
        "statement_block",
        "switch_body",
    ],
    constructor: Some("constructor"),
    spreads_methods: false,
    has_implicit_imports: false,
    signs_of_wildcards: &["export *", "exports = require(", "...require("],
};

impl Scoping for JavaScript {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn read_scopes<'a>(&self, node: &Node<'a>, reader: &mut Reader<'a>) {
        if let Some(kind) = kind_defined_by(node) {
            return read_definition(node, kind, reader);
        }
        match &*node.kind() {
            "variable_declarator"
            | "assignment_expression"
            | "pair"
            | "field_definition"
            | "public_field_definition" => read_binding(node, reader),
            "catch_clause" | "for_in_statement" => {
                if let Some(names) = node.field("parameter").or_else(|| node.field("left")) {
                    reader.bind_pattern(&names, None, node.range());
                }
            }
            "import_statement" => {
                self.taken_by(node).into_iter().for_each(|it| reader.import(it, reader.block()));
                let clause = node.children().find(|it| it.kind() == "import_clause");
                if let Some(name) = clause.and_then(|it| it.child(0)).filter(Node::is_named_leaf) {
                    // A module that has no default export stands for it.
                    let module = source(node);
                    reader.bind(&name.text(), module.clone(), reader.block());
                    reader.bind(&name.text(), module.map(|it| it.member(DEFAULT)), reader.block());
                }
            }
            "export_statement" => read_export(node, reader),
            "call_expression"
            | "new_expression"
            | "jsx_opening_element"
            | "jsx_self_closing_element" => read_call(node, reader),
            _ => {}
        }
    }
}

/// Reads a variable, a field or an assignment, unless its value is a definition.
fn read_binding(node: &Node, reader: &mut Reader) {
    let value = node.field("value").or_else(|| node.field("right"));
    if value.as_ref().and_then(kind_defined_by).is_some() {
        return;
    }
    let declared = named(node, "type").map(Reference::instance);
    let value = declared.or_else(|| reference(&value?));
    match place_of(node, container(reader, 0)) {
        Some((name, Place::ExportedAs(_))) => reader.bind(&name, value, EXPORTED),
        // What is assigned to another object's member is not known to be there at any given call.
        Some((name, Place::MemberOf(owner))) if owner.last_name().is_none() => {
            reader.field(owner, &name, value);
        }
        Some((_, Place::Block)) => {
            if let Some(names) = node.field("name") {
                destructure(&names, value, &reader.after(node), reader);
            }
        }
        _ => {}
    }
}

fn destructure(
    names: &Node,
    value: Option<Reference>,
    visible: &Range<usize>,
    reader: &mut Reader,
) {
    if names.kind() != "object_pattern" {
        return reader.bind_pattern(names, value, visible.clone());
    }
    for entry in parts(names) {
        let key = entry.field("key").unwrap_or(entry.clone());
        let member = value.clone().map(|it| it.member(key.text()));
        destructure(&entry.field("value").unwrap_or(entry), member, visible, reader);
    }
}

fn read_export(node: &Node, reader: &mut Reader) {
    let from = source(node);
    let spelled = |name: Node| match &*name.text() {
        "default" => DEFAULT.to_owned(),
        name => name.to_owned(),
    };
    if let Some(value) = node.field("value").filter(|it| kind_defined_by(it).is_none()) {
        reader.bind(DEFAULT, reference(&value), EXPORTED);
    }
    if let Some(from) = from.clone().filter(|_| node.children().any(|it| it.kind() == "*")) {
        reader.import_all(from, EXPORTED);
    }
    let clause = node.children().find(|it| it.kind() == "export_clause");
    for entry in clause.iter().flat_map(parts) {
        let Some(name) = entry.field("name") else { continue };
        let value = match from.clone() {
            Some(from) => from.member(spelled(name.clone())),
            None => Reference::name(&name),
        };
        reader.bind(&spelled(entry.field("alias").unwrap_or(name)), Some(value), EXPORTED);
    }
}

fn read_call(node: &Node, reader: &mut Reader) {
    let callee = ["function", "constructor", "name"].iter().find_map(|it| node.field(it));
    let Some(callee) = callee else { return };
    let target = match &*field_text(&callee, "property") {
        "apply" | "call" => named(&callee, "object"),
        // An element with a small letter is the browser's.
        "" if node.kind().starts_with("jsx") && callee.text().starts_with(char::is_lowercase) => {
            None
        }
        _ => reference(&callee),
    };
    reader.call(node, &callee, target);
}
