"""The WeChat mini-program.

Inside: templates/, markup, project, solids, users_files.
"""
