"""The SQLite file in which `passerby watch` keeps its counts."""
