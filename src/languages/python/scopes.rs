//! Python's definitions, variables and calls.

use super::Python;
use crate::languages::{
    idioms::{field_text, parts},
    modules::Modules,
    scopes::{DefinitionKind, Place, Reader, Reference, Root, Rules, Scoping, Step},
    syntax::Node,
};

const DEFINITIONS: [&str; 2] = ["class_definition", "function_definition"];

static RULES: Rules = Rules {
    blocks: &[
        "class_definition",
        "dictionary_comprehension",
        "function_definition",
        "generator_expression",
        "lambda",
        "list_comprehension",
        "set_comprehension",
    ],
    constructor: Some("__init__"),
    spreads_methods: false,
    has_implicit_imports: false,
    signs_of_wildcards: &["import *"],
};

impl Scoping for Python {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn read_scopes<'a>(&self, node: &Node<'a>, reader: &mut Reader<'a>) {
        match &*node.kind() {
            "lambda" => {
                if let Some(parameters) = node.field("parameters") {
                    reader.bind_pattern(&parameters, None, node.range());
                }
            }
            "class_definition" => read_class(node, reader),
            "function_definition" => read_function(node, reader),
            "assignment" => read_assignment(node, reader),
            "for_in_clause" | "for_statement" | "as_pattern" | "named_expression" => {
                let Some(names) = ["left", "alias", "name"].iter().find_map(|it| node.field(it))
                else {
                    return;
                };
                let is_ahead = node.kind() == "for_in_clause";
                let visible = if is_ahead { reader.block() } else { reader.after(&names) };
                reader.bind_pattern(&names, None, visible);
            }
            "import_statement" | "import_from_statement" => {
                let visible = reader.after(node);
                if node.children().any(|it| it.kind() == "wildcard_import") {
                    let module = Root::Module(field_text(node, "module_name"));
                    reader.import_all(Reference::to(module), visible.clone());
                }
                self.taken_by(node).into_iter().for_each(|it| reader.import(it, visible.clone()));
            }
            "call" | "decorator" => {
                let callee = node.field("function").or_else(|| parts(node).pop());
                // `super()` runs none of the project's code.
                if let Some(callee) = callee.filter(|it| it.text() != "super") {
                    reader.call(node, &callee, reference(&callee));
                }
            }
            _ => {}
        }
    }
}

fn reference(node: &Node) -> Option<Reference> {
    Reference::common(node, reference)
}

/// The class that an annotation names, if it names one and at most `None` besides.
fn annotated(node: &Node) -> Option<Reference> {
    let text = node.text().replace(['"', '\'', ' '], "").replace("|None", "");
    let text = text.rsplit("Optional[").next()?.split(['[', ']']).next()?;
    let mut names = text.split('.');
    let root = Reference::to(Root::Name(names.next()?.to_owned(), node.range().start));
    names.fold(root, Reference::member).if_short()
}

fn instance(node: &Node, field: &str) -> Option<Reference> {
    Some(annotated(&node.field(field)?)?.instance())
}

/// A definition with its decorators.
fn whole<'a>(node: &Node<'a>, parent: Option<Node<'a>>) -> Node<'a> {
    parent.filter(|it| it.kind() == "decorated_definition").unwrap_or(node.clone())
}

/// The class whose own body is being read.
fn class_around(reader: &Reader) -> Option<Reference> {
    let class = reader.inside(&DEFINITIONS).filter(|it| it.kind() == "class_definition")?;
    reader.defined_by(&class).or_else(|| reader.defined_by(&class.parent()?))
}

fn read_class<'a>(node: &Node<'a>, reader: &mut Reader<'a>) {
    let place = class_around(reader).map_or(Place::Block, Place::MemberOf);
    let name = (field_text(node, "name"), DefinitionKind::Type);
    let class = reader.define(&whole(node, reader.above(1)), name, place, None);
    for parent in node.field("superclasses").iter().flat_map(parts) {
        reader.inherit(class.clone(), annotated(&parent));
    }
}

fn read_function<'a>(node: &Node<'a>, reader: &mut Reader<'a>) {
    let (class, whole) = (class_around(reader), whole(node, reader.above(1)));
    let is = |mark: &str| {
        whole.children().any(|it| it.kind() == "decorator" && it.text().ends_with(mark))
    };
    let name = field_text(node, "name");
    let returns = instance(node, "return_type").or_else(|| Reference::returned_by(node, reference));
    if let Some(class) = class.clone().filter(|_| is("property")) {
        reader.field(class, &name, returns.clone());
    }
    let place = class.clone().map_or(Place::Block, Place::MemberOf);
    reader.define(&whole, (name, DefinitionKind::Function), place, returns);

    let Some(body) = node.field("body").map(|it| it.range()) else { return };
    let mut receiver = class.filter(|_| !is("staticmethod"));
    if let Some(class) = receiver.clone() {
        reader.bind("super", Some(class.then(Step::Parents)), body.clone());
    }
    for parameter in node.field("parameters").iter().flat_map(parts) {
        let first = || parameter.child(0).filter(|_| parameter.kind() == "typed_parameter");
        let name = parameter.field("name").or_else(first).unwrap_or(parameter.clone());
        let value = match receiver.take() {
            Some(class) if is("classmethod") => Some(class),
            Some(class) => Some(class.instance()),
            None if parameter.field("type").is_some() => instance(&parameter, "type"),
            None => Some(Reference::named_for(&name)),
        };
        reader.bind_pattern(&name, value, body.clone());
    }
}

fn read_assignment(node: &Node, reader: &mut Reader) {
    let Some(left) = node.field("left") else { return };
    let value = instance(node, "type").or_else(|| reference(&node.field("right")?));
    match (class_around(reader), left.field("object")) {
        (_, Some(object)) if object.text() == "self" => {
            let owner = Reference::name(&object).then(Step::Type);
            reader.field(owner, &field_text(&left, "attribute"), value);
        }
        (Some(class), _) if left.kind() == "identifier" => {
            reader.field(class, &left.text(), value);
        }
        _ => reader.bind_pattern(&left, value, reader.after(node)),
    }
}
