"""The A-Frame and MindAR site.

Inside: templates/, mindar, npm, site, site_data.
"""
