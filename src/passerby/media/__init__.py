"""Photos and video: finding, reading, drawing and writing them."""
