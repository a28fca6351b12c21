"""User interface code of the pages: one package per lab, shared widgets, and server patches."""
