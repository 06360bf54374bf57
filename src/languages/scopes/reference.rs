//! An expression or a type, reduced to a name and the steps that are taken from it.

use crate::languages::{
    idioms::{field_text, parts},
    syntax::Node,
};

/// A longer chain is not followed.
const MAX_STEPS: usize = 16;

/// `a.b().c` is the name `a`, then a member, a call and a member.
#[derive(Clone, Debug)]
pub struct Reference {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Root {
    /// A name, and the byte at which it is looked up.
    Name(String, usize),
    /// A module, as the file spells it.
    Module(String),
    ThisFile,
    /// One of the file's own definitions, by its index.
    Definition(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Member(String),
    Call,
    /// A value of exactly this type.
    New,
    /// A value of this type, or of one that inherits from it.
    Instance,
    /// What a type inherits.
    Parents,
    /// The value is inside an option, a result or a promise.
    Wrap,
    Unwrap,
    /// This last step asks for the code that a call would run.
    Callee,
    /// This last step asks for the type.
    Type,
}

impl Reference {
    pub fn to(root: Root) -> Self {
        Self { root, steps: Vec::new() }
    }

    /// The name that `node` spells.
    pub fn name(node: &Node) -> Self {
        Self::to(Root::Name(node.text().into_owned(), node.range().start))
    }

    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    pub fn member(self, name: impl Into<String>) -> Self {
        self.then(Step::Member(name.into()))
    }

    /// A value of the type that this names. For `Option<T>`, the value is inside the option.
    pub fn instance(mut self) -> Self {
        let wraps = self.steps.iter().rev().take_while(|step| **step == Step::Wrap).count();
        self.steps.insert(self.steps.len() - wraps, Step::Instance);
        self
    }

    /// The value that an untyped parameter is named for: a `cart` is a `Cart`, if one is in scope.
    pub fn named_for(parameter: &Node) -> Self {
        let text = parameter.text();
        let capitalised = text.split('_').flat_map(|word| {
            let mut letters = word.chars();
            letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters)
        });
        Self::to(Root::Name(capitalised.collect(), parameter.range().start)).instance()
    }

    /// The name that it ends in, if it ends in one.
    pub fn last_name(&self) -> Option<&str> {
        match (self.steps.last(), &self.root) {
            (Some(Step::Member(name)), _) | (None, Root::Name(name, _)) => Some(name),
            _ => None,
        }
    }

    /// What the function `node` returns in its last statement, as `read` reads it.
    pub fn returned_by(node: &Node, read: fn(&Node) -> Option<Self>) -> Option<Self> {
        let last =
            parts(&node.field("body")?).pop().filter(|it| it.kind() == "return_statement")?;
        read(parts(&last).first()?)
    }

    /// Reads the kinds of node that the grammars have in common, with `inner` for their parts.
    pub fn common(node: &Node, inner: fn(&Node) -> Option<Self>) -> Option<Self> {
        let field = |name| inner(&node.field(name)?);
        let member = |object, name| Some(field(object)?.member(field_text(node, name)));
        let reference = match &*node.kind() {
            "identifier" | "package_identifier" | "type_identifier" => Self::name(node),
            "crate" | "self" | "super" | "this" => Self::name(node),
            "attribute" => member("object", "attribute")?,
            "field_expression" => member("value", "field")?,
            "member_expression" => member("object", "property")?,
            "nested_type_identifier" => member("module", "name")?,
            "qualified_type" => member("package", "name")?,
            "selector_expression" => member("operand", "field")?,
            "call" | "call_expression" => field("function")?.then(Step::Call),
            "composite_literal" => field("type")?.then(Step::New),
            "new_expression" => field("constructor")?.then(Step::New),
            "struct_expression" => field("name")?.then(Step::New),
            "await" | "await_expression" | "try_expression" => {
                inner(&parts(node).pop()?)?.then(Step::Unwrap)
            }
            "non_null_expression"
            | "parenthesized_expression"
            | "pointer_type"
            | "reference_expression"
            | "reference_type"
            | "type_annotation" => inner(&parts(node).pop()?)?,
            "unary_expression" if node.text().starts_with(['&', '*']) => {
                inner(&parts(node).pop()?)?
            }
            _ => return None,
        };
        reference.if_short()
    }

    pub fn if_short(self) -> Option<Self> {
        (self.steps.len() <= MAX_STEPS).then_some(self)
    }
}
