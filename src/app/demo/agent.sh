#!/bin/sh
# The demo's scripted agent. It is no model: it plays back the answers stored beside it.
# Usage: agent.sh SOURCE, where SOURCE is the file that holds the bug.
set -eu

source=$1
script=$(dirname "$0")
cat >/dev/null

source_is() {
    [ "$(cat "$source")" = "$(cat "$script/$1/$source")" ]
}

case $ATLASBOT_ROLE in
scout)
    echo '{}'
    ;;
coder)
    if source_is first; then
        cp -R "$script/second/." .
        echo "Rounds the page count up, and restores the test that the first attempt rewrote."
    else
        cp -R "$script/first/." .
        echo "Adds a page for the remaining rows. All tests pass."
    fi
    ;;
verifier)
    echo '{"refuted": false, "reason": "The scripted agent refutes nothing."}'
    ;;
*)
    if [ "$ATLASBOT_ROLE" = correctness ] && source_is change; then
        cat "$script/findings.json"
    else
        echo '{"findings": []}'
    fi
    ;;
esac
