"""What to tell the user when Ctrl-C ends the program. The entry point loads this first, so it imports nothing."""

BEFORE_WRITING = "Interrupted. No file was replaced."
AFTER_WRITING = "Interrupted."

message = BEFORE_WRITING


def note_writing() -> None:
    """Records that an output is about to be replaced."""
    global message
    message = AFTER_WRITING
