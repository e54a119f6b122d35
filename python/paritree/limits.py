"""The stated limits. Each lies well above real use, and input past one is refused at once."""

MAX_ROWS = 100_000_000
MAX_COLUMNS = 10_000
MAX_CLASSES = 256
MAX_GROUPS = 256
MAX_MONOTONE_CATEGORIES = 1_000  # in one of category_sets, beside a monotone column
MAX_DEPTH = 20
DEEPEST_TREE = 100  # with max_depth=None
MAX_LINE_LENGTH = 16 * 2**20  # characters
MAX_SHEET_CELLS = 200_000_000
MAX_MODEL_BYTES = 256 * 2**20
MAX_MODEL_NESTING = 32


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse `count` of `what` (a plural noun) if it is past `limit`."""
    if count > limit:
        raise ValueError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")
