"""scripts/create_venv.sh, with shell scripts in place of the interpreters and uv."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "create_venv.sh"
# It passes the version check, and `-m venv DIRECTORY` records which interpreter created the environment.
SUPPORTED_PYTHON = """
if [ "$1" = -m ]; then
    mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && cp "$0" "$3/bin/pip" && echo "$0" > "$3/pyvenv.cfg"
fi
"""


def write_program(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{source}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def run_script(tmp_path):
    write_program(tmp_path / "bin/python3", "exit 1")
    for name in ("cat", "cp", "dirname", "mkdir", "mktemp", "rm"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    environment = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
    return lambda: subprocess.run(
        ["/bin/sh", SCRIPT, ".venv"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("location", ["bin/python3.14", ".pyenv/versions/3.14.2/bin/python"])
def test_script_uses_installed_interpreter(tmp_path, run_script, location):
    interpreter = write_program(tmp_path / location, SUPPORTED_PYTHON)
    assert run_script().returncode == 0
    assert (tmp_path / ".venv/pyvenv.cfg").read_text().strip() == str(interpreter)


def test_script_installs_interpreter_with_uv(tmp_path, run_script):
    interpreter = write_program(tmp_path / "managed/python", SUPPORTED_PYTHON)
    marker = tmp_path / "installed"
    source = f'case "$2" in install) : > {marker};; find) [ -f {marker} ] && echo {interpreter};; esac'
    write_program(tmp_path / "bin/uv", source)
    assert run_script().returncode == 0
    assert (tmp_path / ".venv/pyvenv.cfg").read_text().strip() == str(interpreter)


def test_script_prints_install_instructions_when_uv_fails(tmp_path, run_script):
    write_program(tmp_path / "bin/uv", '[ "$1" = --version ]')
    result = run_script()
    assert result.returncode == 1
    assert "pyenv install 3.14" in result.stderr


def test_script_rebuilds_environment_of_another_version_once(tmp_path, run_script):
    write_program(tmp_path / "bin/python3.14", SUPPORTED_PYTHON)
    write_program(tmp_path / ".venv/bin/python", "exit 1")
    (tmp_path / ".venv/pyvenv.cfg").touch()
    stamp = write_program(tmp_path / ".venv/.installed-run", "")
    assert "Rebuilding" in run_script().stdout
    assert not stamp.exists()
    stamp.touch()
    assert run_script().returncode == 0
    assert stamp.exists()
