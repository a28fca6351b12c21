"""Face detection in a single image with OpenCV's Haar cascades.

`detector` is the entry point. It combines `proposals` (a sparse scan) with `verification` (a dense
scan of each proposal), or runs the Viola-Jones `baseline`. The `engine` evaluates the cascades.
"""
