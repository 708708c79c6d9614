"""What the reader needs from a file format."""

from collections.abc import Collection, Sequence


class Source:
    """A table in a file. SQL knows its columns as c0, c1, ..., so no name enters a query."""

    names: Sequence[str]
    types: Sequence[str]
    rows_sql: str
    n_bytes = 0  # of text, which has to be parsed and stored
    position_sql: str | None = None  # a row's index, if the file can be read in any range
    usual_decimal: str | None = "."  # the mark to assume where no cell tells
    stores_numbers = False  # so 1.234 is a number that was written out, never thousands

    def plain(self, columns: Collection[int], mark: str) -> "Source | None":
        """A faster reading that fails unless these columns hold plain numbers, if there is one."""
        return None

    def check_rows(self) -> None:
        """After a query, refuse the file if any of its rows could not be read."""

    def has_changed(self) -> bool:
        """Since it was opened, if each query reads the file again."""
        return False

    def row_number(self, index: int) -> int:
        """The number by which a user finds the row at `index`."""
        return index + 1

    def summary_sql(self, columns: Sequence[int]) -> str:
        """SQL for whether one of these columns names the row as a total."""
        return "false"

    def time_unit(self, column: int) -> str | None:
        """The unit of a column of durations that are stored as whole numbers."""
        return None
