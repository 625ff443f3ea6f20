"""How large an input may be. Each limit is checked before the memory is spent."""

from automl.errors import InputError

MAX_CELLS = 200_000_000
MAX_COLUMNS = 200_000
MAX_CLASSES = 1_000
MAX_ENCODED_WIDTH = 200_000
MAX_BYTES = 4 * 2**30
MAX_LINE_LENGTH = 2**24
MAX_SHEET_CELLS = 30_000_000
MAX_WORKBOOK_BYTES = 2**30
# Real tables shrink 3 to 30 times. The ratio is applied only past the floor.
MAX_PACKING_RATIO = 150
PACKING_RATIO_FLOOR = 2**27


def check_size(rows: int, columns: int, what: str, most: int | None = None) -> None:
    """Refuse a table with too many cells or columns."""
    most = MAX_CELLS if most is None else most
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{what} is too large: it has {columns:,} columns, and the limit is "
            f"{MAX_COLUMNS:,}. Keep fewer columns."
        )
    if rows * columns > most:
        raise InputError(
            f"{what} is too large: it has at least {rows:,} rows of {columns:,} columns, and the "
            f"limit is {most:,} cells. Use a sample of the rows, or fewer columns."
        )


def check_bytes(unpacked: int, packed: int, what: str, most: int | None = None) -> None:
    """Refuse a file that holds, or unpacks to, too many bytes."""
    most = MAX_BYTES if most is None else most
    if unpacked > most:
        raise InputError(
            f"{what} is too large: it holds more than the limit of {most / 2**20:,.0f} MB. "
            "Use a sample of the rows, or fewer columns."
        )
    if unpacked > max(PACKING_RATIO_FLOOR, MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{what} is too large: its {packed:,} bytes unpack to over {unpacked / 2**20:,.0f} MB, "
            f"past the limit of {MAX_PACKING_RATIO} times its size. "
            "If it is a real table, save it as a plain CSV file."
        )
