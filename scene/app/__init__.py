"""Puts the parts together.

Inside: doctor/, frame/, live/, load/, templates/, phone_check, print_tools, render_job.
"""
