#!/bin/sh
# Kills the processes that wear the tag $1 once standard input closes, as it does when atlasbot dies.
tag=${1:?}
read -r _

rounds=0
while [ "$rounds" -lt 50 ]; do
    tagged=$(grep -ls "^Max file locks  *$tag " /proc/[0-9]*/limits)
    [ -n "$tagged" ] || break
    for limits in $tagged; do
        pid=${limits#/proc/}
        kill -KILL "${pid%/limits}"
    done
    rounds=$((rounds + 1))
done
