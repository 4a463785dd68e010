"""Training a network. It needs JAX and Optax, from the `train` extra."""
