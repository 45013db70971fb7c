#!/bin/sh
# Usage: create_venv.sh DIRECTORY
# Ensures that DIRECTORY is a virtual environment of the Python version in .python-version.
# Uses $PYTHON if it is set, otherwise an installed interpreter, otherwise one that uv downloads.
set -eu

venv_directory=$1
version=$(cat "$(dirname "$0")/../.python-version")

# Free-threaded builds are rejected, because several dependencies have no wheel for them.
is_supported() {
    "$1" -c "import sys; sys.exit(sys.version.split('.')[:2] != '$version'.split('.') or 't' in sys.abiflags)" 2>/dev/null
}

# Exits the script on success. Fails if interpreter $1 has another version or lacks the venv module.
try_interpreter() {
    is_supported "$1" || return 1
    if [ -f "$venv_directory/pyvenv.cfg" ]; then
        echo "Rebuilding $venv_directory with Python $version."
        rm -rf "$venv_directory"
    fi
    "$1" -m venv "$venv_directory" && exit 0
}

# Prints the path of uv, installing it into directory $1 if it is not on PATH.
find_uv() {
    # The working directory is changed because pyenv's shims fail where .python-version names a missing version.
    cd "$1"
    if uv --version >/dev/null 2>&1; then
        command -v uv
    else
        python3 -m venv uv >&2 &&
            uv/bin/python -m pip install --quiet --only-binary :all: --retries 0 --timeout 5 uv >&2 &&
            echo "$1/uv/bin/uv"
    fi
}

if is_supported "$venv_directory/bin/python" && [ -x "$venv_directory/bin/pip" ]; then
    exit 0
fi

if [ -n "${PYTHON:-}" ]; then
    try_interpreter "$PYTHON" || echo "Error: PYTHON=$PYTHON is not Python $version with the venv module." >&2
    exit 1
fi

for interpreter in "python$version" python3 "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version"*/bin/python; do
    try_interpreter "$interpreter" || true
done

echo "Python $version was not found. Installing it with uv."
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
if uv=$(find_uv "$temporary_directory") && interpreter=$(
    cd "$temporary_directory"
    export UV_HTTP_RETRIES=0 UV_HTTP_CONNECT_TIMEOUT=5 UV_HTTP_TIMEOUT=10
    "$uv" python find --system "$version" 2>/dev/null ||
        { "$uv" python install --no-bin "$version" >&2 && "$uv" python find --system "$version"; }
); then
    try_interpreter "$interpreter" || true
fi

cat >&2 <<MESSAGE

Error: byline needs Python $version, because onnxruntime has no build for a newer version.
Install it with one of these, then run make again:

    uv python install $version
    pyenv install $version
    brew install python@$version
    https://www.python.org/downloads/

To use an interpreter that is not on PATH: make PYTHON=/path/to/python$version
MESSAGE
exit 1
