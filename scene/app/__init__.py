"""Puts the parts together.

Inside: collect/, doctor/, frame/, live/, load/, templates/, phone_check, print_tools, render_job.
"""
