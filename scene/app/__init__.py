"""Puts the parts together.

Inside: frame/, live/, load/, print_tools, render_job.
"""
