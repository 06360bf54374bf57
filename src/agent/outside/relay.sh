#!/bin/sh
# Hands a call to atlasbot, which makes it in a sandbox of its own, and prints the answer.
relay=${0%/bin/*}
id=$$x$(date +%s%N)
printf '%s\0%s\0%s\0' "$id" "${0##*/}" "$*" >>"$relay/calls" || exit
until [ -e "$relay/answers/$id" ]; do sleep 0.1; done
cat "$relay/answers/$id"
