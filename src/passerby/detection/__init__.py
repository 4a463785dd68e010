"""Detectors: what they all do, a folder for each kind, their files, and why they fired."""
