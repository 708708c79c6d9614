"""The parts behind `files.read_table`: bytes to text, text to a table, cells to values."""
