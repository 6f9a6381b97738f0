"""Grey arrays in, poses out. Pixel (0, 0) is the outer corner of the first pixel."""
