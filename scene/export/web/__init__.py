"""The web export, which is a static site on three.js.

Inside: templates/, index_page, libraries, light, listing, npm, people, previews, site, site_data,
tracking.
"""
