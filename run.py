"""Install the requirements into `.venv`, then start the dashboard or run the tests.

python run.py [OPTIONS]        the `graphnmf` command; with no options, the dashboard
python run.py test [OPTIONS]   pytest
"""

import os
import platform
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_requirements(requirements: Path) -> None:
    """Install `requirements` unless they are unchanged, so that later runs work offline."""
    installed_copy = ENVIRONMENT / requirements.name
    if installed_copy.exists() and installed_copy.read_bytes() == requirements.read_bytes():
        return
    print(f"Installing {requirements.name} into {ENVIRONMENT} ...", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "-r", requirements]).returncode:
        sys.exit("The installation failed. Check the connection, and run this again.")
    # Make the checkout importable, so that scripts exported from the dashboard run in `.venv`.
    site_packages = sysconfig.get_path("purelib", "venv", {"base": str(ENVIRONMENT)})
    Path(site_packages, "graphnmf.pth").write_text(f"{ROOT}\n", "utf-8")
    installed_copy.write_bytes(requirements.read_bytes())


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("graphnmf needs Python 3.11 or newer.")
    if (sys.platform, platform.machine()) == ("darwin", "x86_64") and sys.version_info >= (3, 14):
        sys.exit("On an Intel Mac, graphnmf needs Python 3.11 to 3.13: numba has no later wheels.")
    if arguments[:1] == ["test"]:
        install_requirements(ROOT / "requirements-dev.txt")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install_requirements(ROOT / "requirements.txt")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [str(PYTHON), "-m", "graphnmf", *arguments]
    if os.name == "posix":
        # Replace this process, so that termination signals reach the server.
        os.execve(PYTHON, command, environment)
    with suppress(KeyboardInterrupt):
        return subprocess.call(command, env=environment)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
