#!/usr/bin/env bash
# releases.sh REGISTRY NAME VERSION: unpacks one release's source, as its registry serves it, and prints
# the folder that holds it. REGISTRY is pypi, npm or crates.
#
# The benchmark installs and tests what this fetches, so read a release's manifests before naming it.
set -euo pipefail

readonly releases=${BENCH_RELEASES:-${XDG_CACHE_HOME:-$HOME/.cache}/atlasbot-releases}
readonly registry=$1 name=$2 version=$3
readonly folder=$releases/$registry-${name//\//-}-$version

if [[ ! -d $folder ]]; then
    mkdir -p "$releases"
    work=$(mktemp -d "$releases/download.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    case $registry in
    pypi) python3 -m pip download --quiet --no-deps --no-binary "$name" "$name==$version" ;;
    npm) npm pack --silent "$name@$version" ;;
    crates)
        cargo info --quiet --registry crates-io "$name@$version"
        cp "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"$name-$version.crate" .
        ;;
    esac >/dev/null
    archives=(*)
    mkdir source
    tar --extract --gzip --file "${archives[0]}" --directory source --strip-components 1
    mv source "$folder"
fi
echo "$folder"
