"""The editor's panels, in Dear ImGui.

Inside: behaviour, dialogs, fields, inspector, outliner, text_fields, timeline, toolbar, widgets.
"""
