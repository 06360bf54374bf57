#!/usr/bin/env bash
# Prints a digest of all that goes into the binary, for the source tree in the given folder.
set -euo pipefail
cd "$1"
find Cargo.toml Cargo.lock src skills references -type f -print0 |
    LC_ALL=C sort --zero-terminated | xargs -0 sha256sum | sha256sum | cut -d ' ' -f 1
