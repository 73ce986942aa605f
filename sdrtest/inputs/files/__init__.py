"""Tables in files: reading them as people save them, picking from them, and writing them."""

from sdrtest.inputs.files.formats import read_table
from sdrtest.inputs.files.selection import filter_rows, find_column, label_rows
from sdrtest.inputs.files.tidy import Table
from sdrtest.inputs.files.writing import write_csv

__all__ = ["Table", "filter_rows", "find_column", "label_rows", "read_table", "write_csv"]
