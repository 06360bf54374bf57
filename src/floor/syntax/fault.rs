//! Finds where a file stops making sense to its grammar.

use super::{Language, Node, Tree, lines_of};

impl Tree {
    /// The line of the first thing that looks like a syntax error. A grammar lags behind its
    /// language, so this is a suspicion and no proof.
    pub fn first_fault(&self) -> Option<u32> {
        let mut fault = None;
        self.walk(|node, _| {
            if fault.is_some() {
                return false;
            }
            let is_python = self.language == Language::Python;
            let may_hold_fault =
                node.get_inner_node().has_error() || is_python && holds_blocks(&node);
            fault = match node {
                node if node.is_error() || node.is_missing() => Some(node),
                node if is_python => self.python_fault(node),
                _ => None,
            };
            may_hold_fault
        });
        fault.map(|node| *lines_of(&node).start())
    }

    /// Whether the file uses JSX or Flow, which Node itself cannot read.
    pub fn needs_a_transpiler(&self) -> bool {
        self.language == Language::JavaScript
            && (self.text().contains("@flow")
                || self
                    .root()
                    .dfs()
                    .any(|node| node.kind().starts_with("jsx_") || node.kind() == "decorator"))
    }

    /// The grammar takes Python 2, an empty block and uneven indentation without complaint.
    fn python_fault<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match &*node.kind() {
            "print_statement" if node.named_children().all(|child| child.kind() != "chevron") => {
                Some(node)
            }
            "block" if statements(&node).next().is_none() => Some(node),
            "block" => {
                let expected = statements(&node).find_map(|first| self.indentation(&first))?;
                self.first_indented_unlike(&node, expected)
            }
            "module" => self.first_indented_unlike(&node, ""),
            _ => None,
        }
    }

    fn first_indented_unlike<'a>(&self, block: &Node<'a>, expected: &str) -> Option<Node<'a>> {
        statements(block)
            .find(|statement| self.indentation(statement).is_some_and(|found| found != expected))
    }

    /// What precedes a statement that starts its line.
    fn indentation(&self, statement: &Node) -> Option<&str> {
        let before = self.text().get(..statement.range().start)?;
        let earlier = before.trim_end_matches([' ', '\t']);
        let starts_line =
            earlier.is_empty() || (earlier.ends_with('\n') && !earlier.trim_end().ends_with('\\'));
        starts_line.then(|| &before[earlier.len()..])
    }
}

/// Whether a Python node can have statements inside it.
fn holds_blocks(node: &Node) -> bool {
    match node.kind().rsplit_once('_') {
        Some((keyword, "statement")) => {
            ["for", "if", "match", "try", "while", "with"].contains(&keyword)
        }
        Some((_, part)) => ["clause", "definition"].contains(&part),
        None => matches!(&*node.kind(), "block" | "module"),
    }
}

fn statements<'a, 'b>(block: &'b Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a, 'b> {
    block.named_children().filter(|child| !child.is_extra())
}

#[cfg(test)]
mod tests {
    use crate::floor::syntax::parses;

    #[test]
    fn broken_files_are_told_from_whole_ones() {
        let cases = [
            ("a.py", "def f():\n    return 1\n", "def f(:\n    return 1\n"),
            ("a.py", "\u{feff}if a:\r\n    b; c\r\n  # note\r\n    d\r\n", "if a:\n    b\n  c\n"),
            ("a.py", "if a: b\nc\n", "a\n    b\n"),
            ("a.py", "def f():\n    # nothing yet\n    pass\n", "def f():\nreturn 1\n"),
            ("a.py", "print('a')\n", "print 'a'\n"),
            (
                "a.py",
                "@d\nclass A:\n  def f():\n    try: a\n    except E:\n      for b in c: print(b)\n",
                "@d\nclass A:\n  def f():\n    try: a\n    except E:\n      for b in c: print b\n",
            ),
            ("a.js", "const a = <b>{c}</b>;", "function f( {"),
            ("a.ts", "const a = <T>(b: T) => b;", "const a: = ;"),
            ("a.tsx", "const a: B = <b />;", "const a = <b>;"),
            ("a.rs", "fn f() { let Some(a) = b else { return }; }", "fn f() { let a = ; }"),
            ("a.go", "package a\nfunc F[T any]() {}\n", "package a\nfunc F( {\n"),
        ];
        for (path, whole, broken) in cases {
            assert_eq!(parses(path, whole), Some(true), "{whole}");
            assert_eq!(parses(path, broken), Some(false), "{broken}");
        }
    }

    #[test]
    fn nothing_is_said_of_other_languages_or_of_absurd_nesting() {
        assert_eq!(parses("a.rb", "def"), None);
        assert_eq!(parses("a.py", &format!("a = 1{}", " + 1".repeat(5000))), None);
    }
}
