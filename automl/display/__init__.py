"""What people read: the console, tables, plots and the pages of the report."""
