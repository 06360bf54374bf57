#!/usr/bin/env bash
# peers.sh HOVERSTARE_VERSION PR_AGENT_VERSION: installs the bots that `cargo bench -- peers` compares
# with, and prints the folder that holds them. Needs cargo and uv, which provides Python 3.12.
#
# Before raising a version, read what the new one reaches by default, and see peers.rs.
set -euo pipefail

readonly peers=${BENCH_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/atlasbot-peers}
readonly hoverstare=$peers/hoverstare-$1 pr_agent=$peers/pr-agent-$2

if [[ ! -x $hoverstare/bin/hoverstare ]]; then
    cargo install --locked --root "$hoverstare" "hoverstare@$1"
fi
if [[ ! -x $pr_agent/bin/pr-agent ]]; then
    uv venv --clear --python 3.12 "$pr_agent"
    # Compiled now, so that no measured run pays for it.
    uv pip install --compile-bytecode --python "$pr_agent" "pr-agent[github]==$2"
fi
echo "$peers"
