"""`passerby watch`: counting on many cameras, for months."""
