#!/bin/sh
# Kills the processes that wear the tag $1 and removes the folder $2 once standard input closes, as
# it does when atlasbot dies.
tag=${1:?}
scratch=${2:?}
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

# A job may leave read-only folders, as Go's module cache does. Neither command follows links.
find "$scratch" -type d ! -perm -700 -exec chmod u+rwx {} \;
rm -rf "$scratch"
