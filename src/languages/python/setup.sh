# shellcheck shell=sh
# The functions that set a Python project up.

# Installs uv beside the other tools, unless the host has it. Without it, pip does its work.
provide_uv() {
    uv --version >/dev/null 2>&1 && return
    python3 -m venv "$ATLASBOT_PREFIX/uv" &&
        "$ATLASBOT_PREFIX/uv/bin/python" -m pip install --quiet --retries 1 uv &&
        mkdir -p "$ATLASBOT_PREFIX/bin" &&
        ln -s ../uv/bin/uv ../uv/bin/uvx "$ATLASBOT_PREFIX/bin/"
}

# python_environment PYTHON FALLBACK: makes the virtual environment. PYTHON is a program, or a version
# for uv to fetch.
python_environment() {
    (cd /usr && provide_uv)
    python=$1 VIRTUAL_ENV=$ATLASBOT_BUILD/venv
    if ! command -v "$python" >/dev/null; then
        (cd /usr && uv venv --quiet --no-project --python "$python" "$VIRTUAL_ENV") && return
        note "Python $python could not be fetched, so $(cd /usr && "$2" --version) is used."
        python=$2
    fi
    # Outside the checkout, no file tells a version manager to choose another interpreter.
    (cd /usr && "$python" -m venv --without-pip "$VIRTUAL_ENV")
}

# Lets the environment see the host's packages last, so that it hides no runner.
see_host_packages() {
    host=$(cd /usr && PATH=$(echo "$PATH" | sed "s|$VIRTUAL_ENV/bin:||") python3 -c \
        'import sys; print("\n".join(p for p in sys.path if p.endswith("-packages")))') || return
    packages=$(echo "$VIRTUAL_ENV"/lib/*/site-packages)
    case $host in *"$(basename "${packages%/*}")"*) echo "$host" >"$packages/host.pth" ;; esac
}

# The host's launchers would start the host's interpreter, which sees nothing installed here.
add_launchers() {
    for module in pip pytest coverage; do
        if [ ! -e "$VIRTUAL_ENV/bin/$module" ] && has_module "$module"; then
            printf '#!/bin/sh\nexec "%s" -m %s "$@"\n' "$VIRTUAL_ENV/bin/python" "$module" >"$VIRTUAL_ENV/bin/$module"
            chmod +x "$VIRTUAL_ENV/bin/$module"
        fi
    done
}

# Tests and scripts expect pip to be there, as it is in CI.
provide_pip() {
    has_module pip || (cd /usr && uv pip install --quiet pip) ||
        "$VIRTUAL_ENV/bin/python" -m ensurepip --default-pip >/dev/null 2>&1 || true
}

# Importing pytest compiles it, which each checkout would otherwise do again.
provide_pytest() {
    has_module pytest || pip install pytest || return
    "$VIRTUAL_ENV/bin/python" -I -c 'import pytest' 2>/dev/null || true
}

has_module() {
    "$VIRTUAL_ENV/bin/python" -I -c \
        'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$1"
}

# python_tool PROGRAM: installs a program such as Poetry apart from the project, unless the host has it.
python_tool() (
    cd /usr || exit
    "$1" --version >/dev/null 2>&1 && exit
    UV_TOOL_DIR=$ATLASBOT_PREFIX/tools UV_TOOL_BIN_DIR=$ATLASBOT_PREFIX/bin \
        uv tool install --quiet --compile-bytecode --python "$(realpath "$VIRTUAL_ENV/bin/python")" "$1"
)

# pinned_by LOCK: prints the path of a file of constraints, with each package that the lock has once.
pinned_by() {
    awk -F '"' '
        /^\[/ { in_package = /^\[\[package\]\]/ }
        in_package && /^name = / { name = $2 }
        in_package && /^version = / { if (pins[name] != $2) count[name]++; pins[name] = $2 }
        END { for (name in pins) if (count[name] == 1) print name "==" pins[name] }
    ' "$1" >"$TMPDIR/pins.txt" && echo "$TMPDIR/pins.txt"
}

# uv is much quicker than pip, and pip takes a few things that uv refuses.
pip() {
    [ "${1-}" = install ] && command -v uv >/dev/null && uv pip "$@" && return
    command pip "$@"
}
