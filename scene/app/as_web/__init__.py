"""Tracks footage with the web page's own workers, in Node, for `--as web`.

Inside: doubts, footage, light, node_worker, people, sensor.
"""
