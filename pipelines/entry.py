"""What the two Hydra commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hydra
from omegaconf import DictConfig


def launch_app(config_name: str, task: Callable[[DictConfig], Any]) -> None:
    """Run `task` under Hydra. A `_target_` may name a module in the working directory."""
    import_from_working_directory()
    app = hydra.main(config_path="pkg://cogra.conf", config_name=config_name, version_base="1.3")
    try:
        app(task)()
    except KeyboardInterrupt:
        print("Interrupted. The runs that had finished are kept.", file=sys.stderr)
        sys.exit(130)


def import_from_working_directory() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
