"""How results about numbers are shown. `automl.display.kinds` imports each part on demand."""
