"""These arrays make the merge engine fast. Only `engine.py` and `layout.py` may import them."""
