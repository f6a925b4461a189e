"""Copy the installed package to FOLDER/package, and list what it and some extras need."""

import shutil
import sys
import tomllib
from pathlib import Path

import rhodelta

folder, extras = Path(sys.argv[1]), sys.argv[2:]
project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
optional = [need for extra in extras for need in project["optional-dependencies"][extra]]
(folder / "needs.txt").write_text("\n".join(project["dependencies"] + optional))
shutil.copytree(Path(rhodelta.__file__).parent, folder / "package" / "rhodelta")
