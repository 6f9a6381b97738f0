"""Puts the parts together.

Inside: collect/, doctor/, frame/, live/, load/, phone_check, print_tools, render_job.
"""
