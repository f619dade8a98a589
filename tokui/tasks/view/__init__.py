"""`tokui view` pages a file as tokens. All of that but the drawing is here, and needs no screen."""
