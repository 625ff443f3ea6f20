"""How results about classes are shown. `automl.display.kinds` imports each part on demand."""
