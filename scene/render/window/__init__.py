"""The window and its input.

Inside: controls, input_method, messages, window.
"""
