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

new_record libtest
pwd -P >"$record/folder"
head -n 1 "$binary.d" >"$record/sources"
[ -z "${ATLASBOT_CONSOLE-}" ] || exec >&9 9>&-
unset ATLASBOT_RESULTS ATLASBOT_CONSOLE

# Other harnesses may not know these flags. This line of its help gives the standard one away.
if grep -q -F 'This function (also labeled with' "$binary"; then
    "$binary" --list "$@" >"$record/list" 2>/dev/null
    capture "$binary" --logfile "$record/log" "$@"
else
    capture "$binary" "$@"
fi
exit_as_captured
