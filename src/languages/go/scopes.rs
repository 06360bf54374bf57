//! Go's definitions, variables and calls.

use std::ops::Range;

use super::Go;
use crate::languages::{
    idioms::{field_text, parts},
    modules::{Modules, Taken},
    scopes::{DefinitionKind, Place, Reader, Reference, Root, Rules, Scoping, Step},
    syntax::Node,
};

static RULES: Rules = Rules {
    blocks: &[
        "block",
        "communication_case",
        "expression_case",
        "expression_switch_statement",
        "for_statement",
        "if_statement",
        "type_case",
        "type_switch_statement",
    ],
    constructor: None,
    spreads_methods: true,
    has_implicit_imports: false,
    signs_of_wildcards: &[],
};

impl Scoping for Go {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn read_scopes<'a>(&self, node: &Node<'a>, reader: &mut Reader<'a>) {
        match &*node.kind() {
            "function_declaration" | "method_declaration" | "func_literal" => {
                read_function(node, reader);
            }
            "type_spec" => read_type(node, reader),
            "var_spec" | "const_spec" => {
                let value = node.field("value").and_then(|it| reference(&it.child(0)?));
                let value = if node.field("type").is_some() { typed(node) } else { value };
                bind_each(node, value, reader.after(node), reader);
            }
            // Of several results, only the type of the first is known.
            "short_var_declaration" | "range_clause" | "receive_statement" => {
                let right = node.field("right").filter(|it| it.kind() == "expression_list");
                let mut value = right.and_then(|it| reference(&it.child(0)?));
                for name in node.field("left").iter().flat_map(parts) {
                    reader.bind_pattern(&name, value.take(), reader.after(node));
                }
            }
            "type_switch_statement" => {
                if let Some(alias) = node.field("alias") {
                    reader.bind_pattern(&alias, None, node.range());
                }
            }
            "import_spec" => self.taken_by(node).into_iter().for_each(|it| import(it, reader)),
            "call_expression" => {
                if let Some(callee) = node.field("function") {
                    reader.call(node, &callee, reference(&callee));
                }
            }
            _ => {}
        }
    }
}

fn reference(node: &Node) -> Option<Reference> {
    match &*node.kind() {
        "generic_type" => reference(&node.field("type")?),
        _ => Reference::common(node, reference),
    }
}

/// A value of the type that `node` declares. Go has no overriding, so the type is exact.
fn typed(node: &Node) -> Option<Reference> {
    Some(reference(&node.field("type")?)?.then(Step::New))
}

fn bind_each(node: &Node, value: Option<Reference>, visible: Range<usize>, reader: &mut Reader) {
    for name in node.field_children("name") {
        reader.bind_pattern(&name, value.clone(), visible.clone());
    }
}

fn import(taken: Taken, reader: &mut Reader) {
    let Taken::Module { module, mut alias } = taken else { return };
    if alias == "." {
        return reader.import_all(Reference::to(Root::Module(module)), reader.block());
    }
    // The package of `example.com/shop/v2` is `shop`.
    if alias.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok()) {
        reader.import(Taken::Module { module: module.clone(), alias }, reader.block());
        alias = module.rsplit('/').nth(1).unwrap_or_default().to_owned();
    }
    reader.import(Taken::Module { module, alias }, reader.block());
}

fn read_function(node: &Node, reader: &mut Reader) {
    let declared = |field| {
        let list = node.field(field).filter(|it| it.kind() == "parameter_list");
        list.map(|it| parts(&it)).unwrap_or_default()
    };
    let returns = match declared("result").first() {
        Some(first) => typed(first),
        None => node.field("result").and_then(|it| Some(reference(&it)?.then(Step::New))),
    };
    let place = match declared("receiver").first() {
        Some(receiver) => receiver.field("type").and_then(|it| reference(&it)).map(Place::MemberOf),
        None => node.field("name").map(|_| Place::Block),
    };
    if let Some(place) = place {
        reader.define(node, (field_text(node, "name"), DefinitionKind::Function), place, returns);
    }
    let Some(body) = node.field("body") else { return };
    for parameter in ["receiver", "parameters", "result"].into_iter().flat_map(declared) {
        bind_each(&parameter, typed(&parameter), body.range(), reader);
    }
}

fn read_type(node: &Node, reader: &mut Reader) {
    let name = (field_text(node, "name"), DefinitionKind::Type);
    let this = reader.define(node, name, Place::Block, None);
    let body = node.field("type").filter(|it| it.kind() == "struct_type");
    for field in body.and_then(|it| parts(&it).pop()).iter().flat_map(parts) {
        for name in field.field_children("name") {
            reader.field(this.clone(), &name.text(), typed(&field));
        }
        if field.field("name").is_none() {
            reader.inherit(this.clone(), field.field("type").and_then(|it| reference(&it)));
        }
    }
}
