"""Counting one camera's files as one recording, by the clock."""
