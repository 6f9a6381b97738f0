"""Builds what `probe` reports about a clip.

Inside: contact_sheet, phone_limits, probe.
"""
