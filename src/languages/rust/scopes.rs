//! Rust's items, variables and calls, with those in the arguments of macros.

use super::Rust;
use crate::languages::{
    idioms::{field_text, is_any, parts},
    scopes::{DefinitionKind, Place, Reader, Reference, Root, Rules, Scoping, Step},
    syntax::Node,
};

static RULES: Rules = Rules {
    blocks: &["block", "declaration_list", "if_expression", "match_arm", "while_expression"],
    constructor: None,
    spreads_methods: true,
    has_implicit_imports: true,
    signs_of_wildcards: &["::*"],
};

impl Scoping for Rust {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn read_scopes<'a>(&self, node: &Node<'a>, reader: &mut Reader<'a>) {
        let name = || field_text(node, "name");
        let module = |path| Some(Reference::to(Root::Module(path)));
        match &*node.kind() {
            "source_file" => reader.bind("super", module("super".to_owned()), reader.block()),
            "mod_item" if node.field("body").is_some() => {
                reader.bind(&name(), None, reader.block());
                reader.bind("super", Some(Reference::to(Root::ThisFile)), node.range());
            }
            "mod_item" => reader.bind(&name(), module(format!("self::{}", name())), reader.block()),
            "use_declaration" => {
                node.field("argument").iter().for_each(|tree| read_use(tree, None, reader));
            }
            "enum_item" | "struct_item" | "trait_item" | "impl_item" => read_type(node, reader),
            "function_item" | "function_signature_item" => read_function(node, reader),
            "type_item" => reader.bind(&name(), named(node, "type"), reader.block()),
            "const_item" | "static_item" => reader.bind(&name(), typed(node), reader.block()),
            "let_declaration" | "let_condition" => read_let(node, reader),
            "closure_expression" | "for_expression" | "match_arm" => {
                let names = node.field("pattern").or_else(|| node.field("parameters"));
                let visible = node.field("body").unwrap_or(node.clone()).range();
                names.iter().for_each(|names| reader.bind_pattern(names, None, visible.clone()));
            }
            "call_expression" => {
                if let Some(callee) = node.field("function") {
                    reader.call(node, &callee, reference(&callee));
                }
            }
            "token_tree" if reader.inside(&["macro_invocation"]).is_some() => {
                read_tokens(node, reader);
            }
            _ => {}
        }
    }
}

fn reference(node: &Node) -> Option<Reference> {
    match &*node.kind() {
        "scoped_identifier" | "scoped_type_identifier" => {
            path(&node.field("path")?)?.member(field_text(node, "name")).if_short()
        }
        "generic_function" => named(node, "function"),
        "abstract_type" | "dynamic_type" => named(node, "trait"),
        "generic_type" => {
            let argument = || {
                let arguments = parts(&node.field("type_arguments")?);
                reference(arguments.iter().find(|it| it.kind() != "lifetime")?)
            };
            match field_text(node, "type").rsplit("::").next()? {
                "Arc" | "Box" | "Rc" => argument(),
                "Option" | "Result" => Some(argument()?.then(Step::Wrap)),
                _ => named(node, "type"),
            }
        }
        "call_expression" => {
            let callee = node.field("function")?;
            match &*field_text(&callee, "field") {
                "as_mut" | "as_ref" | "clone" => named(&callee, "value"),
                "expect" | "unwrap" => Some(named(&callee, "value")?.then(Step::Unwrap)),
                _ => Reference::common(node, reference),
            }
        }
        _ => Reference::common(node, reference),
    }
}

/// Reads what stands before `::`, where `self` is a module.
fn path(node: &Node) -> Option<Reference> {
    if node.kind() == "self" { Some(Reference::to(Root::ThisFile)) } else { reference(node) }
}

fn named(node: &Node, field: &str) -> Option<Reference> {
    reference(&node.field(field)?)
}

fn typed(node: &Node) -> Option<Reference> {
    Some(named(node, "type")?.instance())
}

fn read_use(tree: &Node, prefix: Option<&Reference>, reader: &mut Reader) {
    let joined = |node: &Node| {
        let Some(prefix) = prefix.cloned() else { return path(node) };
        let text = node.text();
        text.split("::").filter(|it| *it != "self").fold(prefix, Reference::member).if_short()
    };
    let target = tree.field("path").and_then(|it| joined(&it));
    match &*tree.kind() {
        "use_list" => parts(tree).iter().for_each(|it| read_use(it, prefix, reader)),
        "scoped_use_list" => {
            if let Some((list, target)) = tree.field("list").zip(target) {
                read_use(&list, Some(&target), reader);
            }
        }
        "use_as_clause" => reader.bind(&field_text(tree, "alias"), target, reader.block()),
        "use_wildcard" => {
            if let Some(from) = parts(tree).first().map_or(prefix.cloned(), joined) {
                reader.import_all(from, reader.block());
            }
        }
        _ => {
            let target = joined(tree);
            let name = target.as_ref().and_then(Reference::last_name).unwrap_or_default();
            // `use shop;` gives the crate no other name than it has.
            if target.as_ref().is_some_and(|it| !it.steps.is_empty()) {
                reader.bind(name, target.clone(), reader.block());
            }
        }
    }
}

/// The type or trait that an `impl` or a `trait` gives methods to.
fn owner(item: &Node, reader: &Reader) -> Option<Reference> {
    if item.kind() == "impl_item" { named(item, "type") } else { reader.defined_by(item) }
}

fn read_type(node: &Node, reader: &mut Reader) {
    if node.kind() != "impl_item" {
        reader.define(node, (field_text(node, "name"), DefinitionKind::Type), Place::Block, None);
    }
    let this = owner(node, reader);
    reader.bind("Self", this.clone(), node.range());
    let Some(this) = this else { return };
    if node.field("trait").is_some() {
        reader.inherit(this.clone(), named(node, "trait"));
    }
    let members = node.field("body").map(|it| parts(&it)).unwrap_or_default();
    for field in members.iter().filter(|it| it.kind() == "field_declaration") {
        reader.field(this.clone(), &field_text(field, "name"), typed(field));
    }
}

fn read_function(node: &Node, reader: &mut Reader) {
    let item = reader.above(2).filter(|it| is_any(it, &["impl_item", "trait_item"]));
    let this = item.as_ref().and_then(|it| owner(it, reader));
    if item.is_none() || this.is_some() {
        let returns = named(node, "return_type").map(Reference::instance);
        let place = this.clone().map_or(Place::Block, Place::MemberOf);
        reader.define(node, (field_text(node, "name"), DefinitionKind::Function), place, returns);
    }
    let Some(body) = node.field("body") else { return };
    reader.bind("self", this.map(Reference::instance), body.range());
    for parameter in node.field("parameters").iter().flat_map(parts) {
        if let Some(pattern) = parameter.field("pattern") {
            reader.bind_pattern(&pattern, typed(&parameter), body.range());
        }
    }
}

fn read_let(node: &Node, reader: &mut Reader) {
    let Some(mut pattern) = node.field("pattern") else { return };
    let mut value = typed(node).or_else(|| named(node, "value"));
    if matches!(&*field_text(&pattern, "type"), "Ok" | "Some")
        && let Some(inner) = parts(&pattern).pop()
    {
        (pattern, value) = (inner, value.map(|it| it.then(Step::Unwrap)));
    }
    reader.bind_pattern(&pattern, value, reader.after(node));
}

/// The grammar leaves a macro's arguments as tokens, so paths and calls are put together here.
fn read_tokens(node: &Node, reader: &mut Reader) {
    let (mut current, mut previous): (Option<Reference>, _) = (None, node.clone());
    for token in node.children() {
        current = match (&*token.kind(), &*previous.kind()) {
            ("." | "::", _) => current,
            ("identifier", "." | "::") => current.map(|it| it.member(token.text())),
            ("identifier", "fn") => None,
            ("crate" | "identifier" | "self" | "super", _) => Some(Reference::name(&token)),
            ("token_tree", "identifier") if token.text().starts_with('(') => {
                reader.call(&token, &previous, current.clone());
                current.map(|it| it.then(Step::Call))
            }
            _ => None,
        }
        .and_then(Reference::if_short);
        previous = token;
    }
}
