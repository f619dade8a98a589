"""The files that tokui writes."""
