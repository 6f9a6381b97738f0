"""Finds out what works on this computer.

Inside: __main__, checks, examine, finding, privacy.
"""
