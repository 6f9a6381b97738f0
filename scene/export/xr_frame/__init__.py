"""The WeChat mini-program.

Inside: templates/, project.
"""
