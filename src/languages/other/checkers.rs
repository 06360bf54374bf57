//! The checkers of other languages, and those that serve any.

use super::Other;
use crate::languages::checkers::{CheckerTable, Checkers, Formatter};

const TABLE: CheckerTable = CheckerTable {
    suppressions: &[
        r"\bNOLINT(?:NEXTLINE|BEGIN)?\b|\bNOSONAR\b|\bnosemgrep\b|\bclang-format off\b",
        r"@Suppress(?:Warnings)?\(([^)]*)\)",
        r"#\s*pragma\s+(?:warning\W+disable|\w+ diagnostic ignored)(.*)",
        // Most checkers take a comment of this form, as in `shellcheck disable=SC2086`.
        r"(?:#|//|/\*|<!--)\s*[\w-]*(?:lint|check|cop|spell)\w*[ :-]+(?:disable|ignore|off|skip|todo)\b",
    ],
    configs: &[
        r"\.[\w.-]*ignore",
        r"\.[\w-]+rc(\.\w+)?",
        r"\.editorconfig|\.gitattributes|\.clang-(format|tidy)|\.pre-commit-config\.ya?ml|\.rubocop.*",
        r"(.*[._-])?(\w*lint|baseline|checkstyle|typos)([._-].*)?\.(json|toml|ya?ml|ini|cfg|conf|xml)",
        r"(GNUm|M|m)akefile|\.?[Jj]ustfile|Taskfile\.ya?ml",
    ],
    interpreters: &["sh", "bash", "ruby", "perl"],
    formatters: &[
        Formatter { program: &["clang-format"], checks: &["--dry-run", "-n"], writes: Some("-i") },
        Formatter { program: &["shfmt"], checks: &["-d", "-l"], writes: Some("-w") },
    ],
    ..CheckerTable::NONE
};

impl Checkers for Other {
    fn checkers(&self) -> &'static CheckerTable {
        &TABLE
    }
}
