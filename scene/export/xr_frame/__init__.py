"""The WeChat export, which is a mini-program on XR-Frame.

Inside: templates/, addresses, assets, markup, package, project, solids, users_files.
"""
