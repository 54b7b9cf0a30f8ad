"""Stream one address to a file."""

import time
from pathlib import Path

import requests
from tqdm import tqdm

TIMEOUTS = (10.0, 60.0)
"""Seconds to connect, and seconds of silence."""
PAUSES = (1.0, 3.0)
"""Seconds before each further attempt."""
_WORTH_RETRYING = {408, 429, 500, 502, 503, 504}


class TransferError(Exception):
    """An address did not serve a whole file."""


def transfer(url: str, target: Path) -> None:
    """Each attempt starts from the first byte: the largest file's host serves no ranges."""
    for pause in (*PAUSES, None):
        try:
            return _attempt(url, target)
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            if pause is None or (status and status not in _WORTH_RETRYING):
                raise TransferError(f"HTTP {status}" if status else type(error).__name__) from error
            time.sleep(pause)
    return None


def _attempt(url: str, target: Path) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUTS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        name = url.rpartition("/")[2][:30]
        with (
            target.open("wb") as file,
            tqdm(total=size, desc=name, unit="B", unit_scale=True, leave=False) as bar,
        ):
            for chunk in response.iter_content(1 << 18):
                bar.update(file.write(chunk))
