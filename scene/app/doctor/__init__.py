"""Finds out what works on this computer.

Inside: checks, examine, finding, privacy. `__main__` runs one check.
"""
