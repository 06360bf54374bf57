//! The tests that a Go file declares for this platform, with no build tag set.

use std::sync::LazyLock;

use regex::Regex;

use super::Go;
use crate::{
    domain::words::is_among,
    languages::{
        declarations::{Declarations, DeclaredTest, ReadFile, is_this_platform},
        paths::file_name,
        pattern,
    },
};

/// The systems and processors that the end of a file's name can restrict it to.
const PLATFORMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd \
    plan9 solaris wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 \
    ppc64le riscv64 s390x wasm";

static TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^func (Test\w*)\(\w+ \*testing\.T\)"));

static CONSTRAINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^//(?:go:| \+)build (.*)"));

impl Declarations for Go {
    fn declared_tests(&self, path: &str, source: &str, _read: ReadFile) -> Vec<DeclaredTest> {
        let Some(name) = file_name(path).strip_suffix("_test.go") else { return Vec::new() };
        let is_platform = |word: &&str| is_among(word, PLATFORMS);
        let suffixes = name.split_once('_').map_or("", |(_, suffixes)| suffixes);
        let is_for_here = suffixes.rsplit('_').take_while(is_platform).all(is_this_platform);
        let is_built = CONSTRAINT.captures(source).is_none_or(|line| surely_holds(&line[1]));
        if is_for_here && is_built { DeclaredTest::each(&TEST, source) } else { Vec::new() }
    }
}

/// Whether a build constraint is known to hold. It must name only platforms, and have no brackets.
fn surely_holds(constraint: &str) -> bool {
    let holds = |term: &str| match term.trim().strip_prefix('!') {
        Some(name) => is_among(name, PLATFORMS) && !is_this_platform(name),
        None => is_this_platform(term.trim()),
    };
    !constraint.contains('(') && constraint.split("||").any(|terms| terms.split("&&").all(holds))
}
