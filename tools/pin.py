"""Rewrite a constraints file to pin what is installed. Usage: pin.py FILE

A pin for this platform keeps its marker. Pins for other platforms stay as they are.
"""

import sys
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

UNPINNED = {"cogra", "pip", "setuptools"}


def pin_installed(path: Path) -> None:
    previous = [Requirement(line) for line in path.read_text().splitlines()]
    pins = [pin for pin in previous if pin.marker and not pin.marker.evaluate()]
    markers = {canonicalize_name(pin.name): pin.marker for pin in previous if pin not in pins}
    for package in distributions():
        if package.name not in UNPINNED:
            # A label such as +cpu names one build, which other platforms lack.
            pin = Requirement(f"{package.name}=={Version(package.version).public}")
            pin.marker = markers.get(canonicalize_name(package.name))
            pins.append(pin)
    pins.sort(key=lambda pin: (canonicalize_name(pin.name), str(pin)))
    path.write_text("".join(f"{pin}\n" for pin in pins))


if __name__ == "__main__":
    pin_installed(Path(sys.argv[1]))
