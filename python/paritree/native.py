"""Where the C interface lies in the installed package."""

import sys
from pathlib import Path

_LIBRARY = {"win32": "paritree.dll", "darwin": "libparitree.dylib"}.get(
    sys.platform, "libparitree.so"
)


def get_include() -> str:
    """The folder that holds `paritree.h`, for a compiler's include path."""
    return str(_find("include", "paritree.h").parent)


def get_library() -> str:
    """The shared library that implements `paritree.h`."""
    return str(_find("lib", _LIBRARY))


def _find(folder: str, name: str) -> Path:
    # An editable install keeps the built files apart from the source.
    for root in sys.modules["paritree"].__path__:
        if (path := Path(root, folder, name)).is_file():
            return path
    raise FileNotFoundError(f"This copy of paritree has no {name}. Install it again with pip.")
