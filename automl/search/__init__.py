"""Compare, race, tune and combine models."""
