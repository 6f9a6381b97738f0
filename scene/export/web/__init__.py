"""The web export, which is a static site on A-Frame and MindAR.

Inside: templates/, mindar, npm, site, site_data.
"""
