"""A small convolutional network over the channel maps, run in 8 bits."""
