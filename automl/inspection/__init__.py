"""What a fitted model relies on and where it fails, as tables."""
