"""Detectors made of stages over sliding windows: the five papers', `channels` and `upright`."""
