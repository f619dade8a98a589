"""This package finds the fields of a record that hold its text."""
