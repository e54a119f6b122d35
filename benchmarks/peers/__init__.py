"""Other packages beside paritree, in one run. Start it with `python -m benchmarks.peers`."""
