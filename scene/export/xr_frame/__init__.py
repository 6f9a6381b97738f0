"""The WeChat export, which is a mini-program on XR-Frame.

Inside: templates/, assets, markup, project, solids, users_files.
"""
