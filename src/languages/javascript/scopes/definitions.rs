//! Functions, classes and objects, which take their names from what holds them.

use super::references::{is_exports, named, reference};
use crate::languages::{
    idioms::{Idioms, field_text, parts},
    javascript::JavaScript,
    scopes::{DEFAULT, DefinitionKind, EXPORTED, Place, Reader, Reference, Step},
    syntax::Node,
};

pub fn kind_defined_by(node: &Node) -> Option<DefinitionKind> {
    Some(match &*node.kind() {
        "abstract_method_signature"
        | "arrow_function"
        | "function_declaration"
        | "function_expression"
        | "generator_function"
        | "generator_function_declaration"
        | "method_definition"
        | "method_signature" => DefinitionKind::Function,
        "abstract_class_declaration" | "class" | "class_declaration" | "interface_declaration" => {
            DefinitionKind::Type
        }
        "object" => DefinitionKind::Object,
        _ => return None,
    })
}

/// The name that `binding` gives to its value, and where. `container` is the class or the object
/// that the binding may be a member of.
pub fn place_of(binding: &Node, container: Option<Reference>) -> Option<(String, Place)> {
    let export = |name: &str| (name.to_owned(), Place::ExportedAs(name.to_owned()));
    match &*binding.kind() {
        "variable_declarator" => Some((field_text(binding, "name"), Place::Block)),
        "export_statement" => Some(export(DEFAULT)),
        "assignment_expression" => {
            let left = binding.field("left")?;
            if is_exports(&left) {
                return Some(export(DEFAULT));
            }
            let (object, name) = (left.field("object")?, field_text(&left, "property"));
            Some(match &*object.kind() {
                _ if is_exports(&object) => export(&name),
                "this" => (name, Place::MemberOf(Reference::name(&object).then(Step::Type))),
                _ => (name, Place::MemberOf(reference(&object)?)),
            })
        }
        _ => {
            let name = ["key", "name", "property"].iter().find_map(|it| binding.field(it))?;
            Some((name.text().into_owned(), Place::MemberOf(container?)))
        }
    }
}

/// The class or object that has the node `levels` above the current one as a member.
pub fn container(reader: &Reader, levels: usize) -> Option<Reference> {
    let body = reader.above(levels + 1)?;
    match &*body.kind() {
        "object" => reader.defined_by(&body),
        "class_body" | "interface_body" => reader.defined_by(&reader.above(levels + 2)?),
        _ => None,
    }
}

pub fn read_definition(node: &Node, kind: DefinitionKind, reader: &mut Reader) {
    let (own_name, is_declared) = (field_text(node, "name"), node.kind().ends_with("declaration"));
    let place = match reader.above(1) {
        _ if is_declared => Some((own_name.clone(), Place::Block)),
        _ if node.kind().contains("method") => place_of(node, container(reader, 0)),
        parent => parent.and_then(|it| place_of(&it, container(reader, 1))),
    };
    let owner = match &place {
        Some((_, Place::MemberOf(owner))) => Some(owner.clone()),
        _ => None,
    };
    let this = place.map(|(name, place)| {
        let name = if name == DEFAULT && !own_name.is_empty() { own_name.clone() } else { name };
        let returns = named(node, "return_type").map(Reference::instance);
        let returns = returns.or_else(|| Reference::returned_by(node, reference));
        reader.define(node, (name, kind), place, returns)
    });
    if node.kind() == "function_expression" || node.kind() == "class" {
        reader.bind(&own_name, this.clone(), node.range());
    }
    if is_declared && reader.above(1).is_some_and(|it| it.text().starts_with("export default")) {
        reader.bind(DEFAULT, this.clone(), EXPORTED);
    }
    match (kind, this) {
        (DefinitionKind::Function, this) => {
            // A function with a capital letter constructs objects.
            let is_constructor = own_name.starts_with(char::is_uppercase);
            read_function(node, owner.or(this.filter(|_| is_constructor)), reader);
        }
        (DefinitionKind::Type, Some(class)) => read_class(node, class, reader),
        (DefinitionKind::Object, Some(object)) => {
            for name in node.children().filter(|it| it.kind() == "shorthand_property_identifier") {
                reader.field(object.clone(), &name.text(), Some(Reference::name(&name)));
            }
        }
        _ => {}
    }
}

fn read_class(node: &Node, class: Reference, reader: &mut Reader) {
    reader.bind("this", Some(class.clone().instance()), node.range());
    reader.bind("super", Some(class.clone().then(Step::Parents)), node.range());
    for part in JavaScript.heritage(node).iter().flat_map(parts) {
        let parents = if part.kind().ends_with("_clause") { parts(&part) } else { vec![part] };
        parents.iter().for_each(|parent| reader.inherit(class.clone(), reference(parent)));
    }
}

fn read_function(node: &Node, this: Option<Reference>, reader: &mut Reader) {
    let Some(body) = node.field("body").map(|it| it.range()) else { return };
    if node.kind() != "arrow_function" {
        reader.bind("this", this.clone().map(Reference::instance), body.clone());
    }
    let listed = node.field("parameters").map(|it| parts(&it)).unwrap_or_default();
    for parameter in listed.into_iter().chain(node.field("parameter")) {
        let name = parameter.field("pattern").unwrap_or(parameter.clone());
        let value = match parameter.field("type") {
            Some(declared) => reference(&declared).map(Reference::instance),
            None => Some(Reference::named_for(&name)),
        };
        let is_field = parameter.children().any(|it| it.kind() == "accessibility_modifier");
        if let Some(class) = this.clone().filter(|_| is_field) {
            reader.field(class, &name.text(), value.clone());
        }
        reader.bind_pattern(&name, value, body.clone());
    }
}
