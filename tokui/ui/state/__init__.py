"""This package holds what the explorer knows, and all that changes it. Nothing here draws, or imports Textual.

A pane sends a request, the controller has a handler carry it out, and the pane gets a new scene.
"""
