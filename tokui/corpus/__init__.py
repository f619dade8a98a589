"""This package turns a `Selection` into documents.

`sources/` finds the files, `readers/` parses each one, `fields/` and `chat/` find the text of a record, and `filter/`
drops what nobody should train on.
"""
