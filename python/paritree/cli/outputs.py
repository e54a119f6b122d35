"""Checking where results will go before the work starts, so that none is lost at its end."""

import os
from collections.abc import Callable, Mapping

from paritree.cli.console import complain, notice


def check_outputs(outputs: Mapping[str, str | None], *inputs: str | None) -> None:
    """Refuse a path, given by its flag, that cannot be written or would replace an input."""
    taken = {os.path.realpath(path): "is read by this command" for path in inputs if path}
    for flag, path in outputs.items():
        if path is None or (os.path.exists(path) and not _is_file_or_folder(path)):
            continue  # such as /dev/stdout
        real = os.path.realpath(path)
        folder = os.path.dirname(real)
        if real in taken:
            problem = taken[real]
        elif os.path.isdir(real) or not os.path.basename(path):
            problem = "is a folder"
        elif not os.path.isdir(folder):
            problem = "is in a folder that does not exist"
        elif not os.access(folder, os.W_OK):
            problem = "is in a folder that cannot be written to"
        elif flag == "--plot" and path.lower().endswith((".png", ".jpg", ".jpeg", ".pdf")):
            problem = "would hold SVG, so its name should end in .svg"
        else:
            taken[real] = f"is also given to {flag}"
            continue
        raise ValueError(f"{flag} {path!r} {problem}.\nGive another path.")


def written(write: Callable[[str], object], path: str | None, what: str) -> bool:
    """False if a result's file was asked for and failed. The other results are still given."""
    if path is not None:
        try:
            write(path)
        except OSError as error:
            complain(f"{path}: {error.strerror or error}\nThe {what} was not saved.")
            return False
        notice(f"Saved the {what} in {path}.")
    return True


def _is_file_or_folder(path: str) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)
