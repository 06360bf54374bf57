//! Collects a file's [`Scopes`], as its language describes one node after another.

use std::{collections::HashMap, ops::Range};

use super::{
    model::{
        Binding, Call, Definition, DefinitionKind, EXPORTED, Member, PARENT, Scopes, WHOLE_FILE,
    },
    reference::{Reference, Root},
};
use crate::languages::{
    idioms::{above, is_any},
    modules::Taken,
    syntax::{Node, lines_of},
};

pub struct Reader<'a> {
    scopes: Scopes,
    /// The ancestors of the node that is being read, the outermost first.
    around: Vec<Node<'a>>,
    /// The bytes of those ancestors that limit where a name is seen.
    blocks: Vec<Range<usize>>,
    /// The index of each definition, by the id of its node.
    defined: HashMap<usize, usize>,
}

/// How other code reaches a definition.
pub enum Place {
    /// By its name, anywhere in the block that holds it.
    Block,
    MemberOf(Reference),
    ExportedAs(String),
}

impl<'a> Reader<'a> {
    /// Calls `visit` with each named node. The kinds in `blocks` limit where a name is seen.
    pub(super) fn read(
        root: &Node<'a>,
        blocks: &[&str],
        visit: &dyn Fn(&Node<'a>, &mut Self),
    ) -> Scopes {
        let (scopes, around, defined) = Default::default();
        let mut reader = Self { scopes, around, blocks: Vec::new(), defined };
        reader.walk(root, blocks, visit);
        reader.scopes
    }

    fn walk(&mut self, node: &Node<'a>, blocks: &[&str], visit: &dyn Fn(&Node<'a>, &mut Self)) {
        visit(node, self);
        let inner = node.get_inner_node();
        if inner.descendant_count() == inner.child_count() as usize + 1 {
            // All of its children are leaves.
            return;
        }
        let depth = self.blocks.len();
        self.blocks.extend(is_any(node, blocks).then(|| node.range()));
        self.around.push(node.clone());
        for child in node.named_children().filter(|child| !child.is_leaf()) {
            self.walk(&child, blocks, visit);
        }
        self.around.pop();
        self.blocks.truncate(depth);
    }

    /// The ancestor that is `levels` above the node. Its parent is one level above it.
    pub fn above(&self, levels: usize) -> Option<Node<'a>> {
        above(&self.around, levels).cloned()
    }

    /// The innermost ancestor of one of these kinds.
    pub fn inside(&self, kinds: &[&str]) -> Option<Node<'a>> {
        self.around.iter().rev().find(|it| is_any(it, kinds)).cloned()
    }

    /// The bytes of the innermost block.
    pub fn block(&self) -> Range<usize> {
        self.blocks.last().cloned().unwrap_or(WHOLE_FILE)
    }

    /// The bytes that see a variable which `node` declares. All of a file sees its top level.
    pub fn after(&self, node: &Node) -> Range<usize> {
        self.blocks.last().map_or(WHOLE_FILE, |block| node.range().end..block.end)
    }

    /// What the ancestor `node` defines.
    pub fn defined_by(&self, node: &Node) -> Option<Reference> {
        self.defined.get(&node.node_id()).map(|&index| Reference::to(Root::Definition(index)))
    }

    pub fn define(
        &mut self,
        node: &Node,
        (name, kind): (String, DefinitionKind),
        place: Place,
        returns: Option<Reference>,
    ) -> Reference {
        let (index, block) = (self.scopes.definitions.len(), self.block());
        let (this, mut owner) = (Reference::to(Root::Definition(index)), None);
        let value = Some(this.clone());
        match place {
            Place::Block => self.bind(&name, value, block.clone()),
            Place::ExportedAs(export) => self.bind(&export, value, EXPORTED),
            Place::MemberOf(of) => {
                owner = Some(of.clone());
                self.add_member(&name, Member { owner: of, value, definition: Some(index) });
            }
        }
        self.defined.insert(node.node_id(), index);
        let (lines, block) = (lines_of(node), block.start);
        self.scopes.definitions.push(Definition { name, kind, lines, block, owner, returns });
        this
    }

    pub fn bind(&mut self, name: &str, value: Option<Reference>, visible: Range<usize>) {
        self.scopes.bindings.entry(name.to_owned()).or_default().push(Binding { visible, value });
    }

    /// Binds a lone name to `value`, or else each name in the pattern to something unknown.
    pub fn bind_pattern(&mut self, node: &Node, value: Option<Reference>, visible: Range<usize>) {
        const ONLY_READ: [&str; 4] =
            ["attribute", "member_expression", "scoped_identifier", "subscript"];
        let kind = node.kind();
        if kind == "identifier" || kind.starts_with("shorthand_") {
            self.bind(&node.text(), value, visible);
        } else if !is_any(node, &ONLY_READ) {
            let others = ["condition", "right", "type"].map(|it| Some(node.field(it)?.node_id()));
            for child in node.named_children().filter(|it| !others.contains(&Some(it.node_id()))) {
                self.bind_pattern(&child, None, visible.clone());
            }
        }
    }

    pub fn import(&mut self, taken: Taken, visible: Range<usize>) {
        let from = |module| Reference::to(Root::Module(module));
        match taken {
            Taken::Module { module, alias } => self.bind(&alias, Some(from(module)), visible),
            Taken::Name { module, name, alias } => {
                self.bind(&alias, Some(from(module).member(name)), visible);
            }
        }
    }

    pub fn import_all(&mut self, from: Reference, visible: Range<usize>) {
        self.scopes.wildcards.push(Binding { visible, value: Some(from) });
    }

    pub fn field(&mut self, owner: Reference, name: &str, value: Option<Reference>) {
        self.add_member(name, Member { owner, value, definition: None });
    }

    pub fn inherit(&mut self, child: Reference, parent: Option<Reference>) {
        self.field(child, PARENT, parent);
    }

    /// Records the call `node`, in which `callee` says what is called.
    pub fn call(&mut self, node: &Node, callee: &Node, target: Option<Reference>) {
        let lines = *lines_of(callee).end()..=*lines_of(node).end();
        self.scopes.calls.extend(target.map(|target| Call { lines, target }));
    }

    fn add_member(&mut self, name: &str, member: Member) {
        self.scopes.members.entry(name.to_owned()).or_default().push(member);
    }
}
