"""Other people's networks, from .onnx files, under ONNX Runtime."""
