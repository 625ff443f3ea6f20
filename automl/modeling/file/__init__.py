"""The `.automl` model file. docs/formats.md describes it; what it says there must stay readable."""
