"""The scenes that `new` starts from, as YAML beside this file.

Inside: projects.
"""

TEMPLATES = ("business-card", "poster", "stamp-hunt", "floor", "webcam")
