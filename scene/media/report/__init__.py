"""What `probe` says of a clip.

Inside: contact_sheet, phone_limits, probe.
"""
