"""Timings beside other software. `docs/speed.md` has the figures and the method."""
