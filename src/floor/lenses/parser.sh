#!/bin/sh
# Parses standard input as $PARSER, without running it.
# Exits with 0 if it is valid, with 10 and a message if not, and otherwise if the parser can't be used.

parse() {
    case $PARSER in
    python)
        python3 -I -W ignore -m py_compile "$1"
        ;;
    javascript)
        cp "$1" source.cjs && cp "$1" source.mjs || return
        node --check source.cjs 2>/dev/null || node --check source.mjs
        ;;
    rust)
        # A crate that is configured away is parsed and nothing more.
        sed '1s|^#!/.*||; 1s|^|#![cfg(any())] |' "$1" >source.rs
        for edition in 2015 2024; do
            rustc --edition "$edition" --crate-type lib --emit metadata source.rs 2>/dev/null && return
        done
        rustc --edition 2021 --crate-type lib --emit metadata --error-format short source.rs
        ;;
    go)
        gofmt -l "$1"
        ;;
    esac
}

cd "$TMPDIR" || exit
cat >file
parse file >message 2>&1 && exit

# The refusal counts only if the same parser accepts a file that is certainly valid.
if [ "$PARSER" = go ]; then echo 'package valid'; else echo; fi >valid
parse valid >/dev/null 2>&1 || exit 1
grep -v '^    at \|^Node\.js ' message
exit 10
