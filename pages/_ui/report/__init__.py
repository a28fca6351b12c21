"""The Report page, and the state that the export bars of all labs share with it."""
