"""Where people and their fingers are in a picture."""
