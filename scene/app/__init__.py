"""Puts the parts together.

Inside: frame/, live/, load/, phone_check, print_tools, render_job.
"""
