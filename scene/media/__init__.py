"""Opens, decodes, plays, captures and writes clips."""
