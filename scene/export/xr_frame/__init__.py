"""The WeChat mini-program.

Inside: templates/, markup, project, solids.
"""
