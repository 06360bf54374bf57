#!/bin/sh
# Cargo's target runner: has each test binary list its tests and log their results to a file.
# shellcheck source=../../results/common.sh
. "${0%/*}/../common.sh"

binary=$1
shift
# Doctests and `cargo run` come through here as well, but only a test binary is named by a hash.
case ${ATLASBOT_RESULTS:+recording}:${binary##*/}:" $* " in
*" --list "*) exec "$binary" "$@" ;;
recording:*-????????????????:*) ;;
*)
    hide_recorders
    exec "$binary" "$@"
    ;;
esac

# A binary that ends early takes along every test then running, on up to 256 threads. Each is run
# alone until one ends the process again. Nothing else is taken from these runs.
find_culprit() {
    [ -f "$record/log" ] || return
    sed 's/.* //' "$record/log" >"$record/logged"
    sed -n 's/: test$//p' "$record/list" | grep -v -x -F -f "$record/logged" | head -n 256 >"$record/suspects"
    [ "$(wc -l <"$record/suspects")" -gt 1 ] || return
    case " $* " in *" --ignored "* | *" --include-ignored "*) set -- --include-ignored ;; *) set -- ;; esac
    # The culprit needed no longer than the whole run. Another test may never end.
    patience=$(($(date +%s) - began + 10))
    while read -r name; do
        timeout --foreground --kill-after=5 "$patience" \
            "$binary" --logfile "$record/alone" --exact "$@" "$name" </dev/null >/dev/null 2>&1
        if [ $? != 124 ] && [ ! -s "$record/alone" ]; then
            echo "$name" >"$record/culprit"
            return
        fi
    done <"$record/suspects"
}

new_record libtest
pwd -P >"$record/folder"
head -n 1 "$binary.d" >"$record/sources"
[ -z "${ATLASBOT_CONSOLE-}" ] || exec >&9 9>&-
hide_recorders

# Other harnesses may not know these flags. This line of help identifies the standard one.
if grep -q -F 'This function (also labeled with' "$binary"; then
    "$binary" --list "$@" >"$record/list" 2>/dev/null
    # The tests that are not skipped are named in full. The empty name matches no test, so that the
    # binary runs none if none is left. With --exact, as under nextest, the choice has been made.
    case " $* " in *" --exact "*) ;; *)
        if [ -f "$hooks/libtest-skipped" ]; then
            grep -v -x -F -f "$hooks/libtest-skipped" "$record/list" >"$record/wanted"
            if cut -d ' ' -f 2 "$record/sources" | grep -q -x -F -f "$hooks/libtest-skipped"; then
                : >"$record/wanted"
            fi
            mv "$record/wanted" "$record/list"
            # shellcheck disable=SC2046 # The name of a test is one word.
            set -- --exact "$@" '' $(sed -n -e 's/: test$//p' -e 's/: benchmark$//p' "$record/list")
        fi
        ;;
    esac
    began=$(date +%s)
    capture "$binary" --logfile "$record/log" "$@"
    find_culprit "$@"
else
    capture "$binary" "$@"
fi
exit_as_captured
