"""The commands behind every figure in the docs. Run one as `python -m benchmarks.NAME`."""
