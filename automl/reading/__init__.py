"""From a file, or a table in memory, to a table of cells."""
