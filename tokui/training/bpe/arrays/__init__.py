"""The arrays behind the merge array. Only `array.py` and `layout.py` may import them."""
