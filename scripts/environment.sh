# Sourced by scripts/demo and scripts/test: makes .venv, installs the project with the given extras, and activates it.
environment() {
    [ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
    PATH="$PWD/.venv/bin:$PATH"
    local installed=".venv/installed-$1.toml"
    cmp -s pyproject.toml "$installed" && return
    # On Linux, torch comes by default with several GB of CUDA libraries.
    if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! pip show torch >/dev/null 2>&1; then
        echo "No GPU found: installing the CPU build of torch." >&2
        pip install --quiet "torch==2.13.0+cpu" 2>/dev/null ||
            pip install --quiet torch --index-url https://download.pytorch.org/whl/cpu
    fi
    echo "Installing into .venv, which takes a few minutes." >&2
    pip install --quiet --editable ".[$1]"
    cp pyproject.toml "$installed"
}
