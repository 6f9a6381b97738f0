"""The editor's panels, in Dear ImGui.

Inside: behaviour, dialogs, fields, inspector, outliner, timeline, toolbar, widgets.
"""
