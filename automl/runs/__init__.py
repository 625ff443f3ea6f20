"""The run folder. docs/formats.md describes it; what it says there must stay readable."""
