"""Multi-face tracking in a stream of frames.

`tracker` is the entry point. It updates one `track` per face by `template_matching`, and finds new
faces with the `scan_scheduler`.
"""
