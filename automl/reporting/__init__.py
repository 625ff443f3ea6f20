"""What people read: tables, progress, plots, explanations and the run folder."""
