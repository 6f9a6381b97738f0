"""The scene as data, and the plain records that the other packages exchange."""
