"""From a recipe and its trained arrays to boxes."""
