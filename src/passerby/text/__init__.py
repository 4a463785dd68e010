"""Reading text files within limits: encodings, numbers, and JSON, TOML, YAML and XML."""
