"""Exports a scene for phones, as a web site or a WeChat mini-program.

Inside: templates/, web/, xr_frame/, bodies, building, bundle, director_data, effect_writer,
first_files, fitting, folder, masked_source, matching, media_files, merging, page, pins,
public_names, ranking, quality, report, scores, screens, scripts, shadow_effects, shadows, shown,
solids, tap_shapes, text_sizes, tools, traced_glyphs.
"""
