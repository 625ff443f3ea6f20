"""What a model learned, as an ONNX graph: the export, and the predictor under other libraries."""
