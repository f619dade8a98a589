"""From a `Selection` to documents: `sources` finds the files, `parsing` reads each, and `cleaning` filters."""
