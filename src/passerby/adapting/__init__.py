"""Making a model for one fixed camera from its own footage."""
