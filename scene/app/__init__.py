"""Puts the parts together.

Inside: doctor/, frame/, live/, load/, phone_check, print_tools, render_job.
"""
