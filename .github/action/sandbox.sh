#!/usr/bin/env bash
# Makes bubblewrap work on a GitHub-hosted runner, which is thrown away after the job.
# Under bubblewrap tests get a loopback of their own; under Landlock, the fallback, they get no sockets.
set -euo pipefail

# Anyone else's machine is theirs to configure.
[[ ${RUNNER_ENVIRONMENT:-} == github-hosted && -z ${ACT:-} ]] || exit 0

install_bubblewrap() {
    timeout 120 sudo -n apt-get -qq install --yes bubblewrap >/dev/null
}

prepare() {
    command -v bwrap >/dev/null || install_bubblewrap ||
        { timeout 120 sudo -n apt-get -qq update && install_bubblewrap; } || return
    # Ubuntu 24.04 keeps user namespaces from programs that have no AppArmor profile.
    sudo -n sysctl --quiet --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
}

prepare || echo "::warning title=atlasbot::Could not set up bubblewrap. Tests run under Landlock, where they cannot open sockets."
