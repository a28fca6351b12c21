"""Open-set face identification: enrolment, matching and the gallery file format.

The public class is `prlib.vision.Gallery`, defined in `core`. This module imports nothing, because
`core` loads scikit-learn, which the frame pipeline does not need until a person is enrolled.
"""
