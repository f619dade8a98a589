"""A report is a page to hand on. `page.py` is the value, and each format has a file that renders it."""
