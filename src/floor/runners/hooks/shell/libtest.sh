#!/bin/sh
# Cargo's target runner: has each test binary list its tests and log their results to a file.
# shellcheck source=common.sh
. "${0%/*}/../common.sh"

binary=$1
shift
# Doctests and `cargo run` come through here as well, but only a test binary is named by a hash.
case ${ATLASBOT_RESULTS:+recording}:${binary##*/}:" $* " in
*" --list "*) exec "$binary" "$@" ;;
recording:*-????????????????:*) ;;
*) exec env -u ATLASBOT_RESULTS "$binary" "$@" ;;
esac

# unlogged LOG: the listed tests that a log does not end a line with, in the order in which they start.
unlogged() {
    sed 's/.* //' "$record/$1" >"$record/logged"
    sed -n 's/: test$//p' "$record/list" | grep -v -x -F -f "$record/logged"
}

# A binary that ends early takes along every test then running, on up to 256 threads. Run one at a
# time, they show which of them ends it. Nothing else is taken from that run.
find_culprit() {
    [ -f "$record/log" ] || return
    unlogged log | head -n 256 >"$record/suspects"
    [ "$(wc -l <"$record/suspects")" -gt 1 ] || return
    case " $* " in *" --ignored "* | *" --include-ignored "*) set -- --include-ignored ;; *) set -- ;; esac
    while read -r name; do set -- "$@" "$name"; done <"$record/suspects"
    # One of them may never end, which says nothing of who ended the process.
    timeout --foreground --kill-after=5 $((2 * ($(date +%s) - began) + 10)) \
        "$binary" --logfile "$record/alone" --test-threads=1 --exact "$@" >/dev/null 2>&1
    [ $? = 124 ] || unlogged alone | grep -m 1 -x -F -f "$record/suspects" >"$record/culprit"
}

new_record libtest
pwd -P >"$record/folder"
head -n 1 "$binary.d" >"$record/sources"
[ -z "${ATLASBOT_CONSOLE-}" ] || exec >&9 9>&-
unset ATLASBOT_RESULTS ATLASBOT_CONSOLE

# Other harnesses may not know these flags. This line of its help gives the standard one away.
if grep -q -F 'This function (also labeled with' "$binary"; then
    "$binary" --list "$@" >"$record/list" 2>/dev/null
    began=$(date +%s)
    capture "$binary" --logfile "$record/log" "$@"
    find_culprit "$@"
else
    capture "$binary" "$@"
fi
exit_as_captured
