"""Classical pattern recognition: linear discriminants, face detection and face recognition.

The public API is in the subpackages. To keep start-up fast, this module imports none of them.
"""

__version__ = "0.1.0"
