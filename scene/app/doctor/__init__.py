"""Finds out what works on this computer.

Inside: checks, examine, finding, privacy.
"""
