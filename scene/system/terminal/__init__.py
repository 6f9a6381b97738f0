"""What the user's terminal shows.

Inside: advice, console, native_output, progress.
"""
