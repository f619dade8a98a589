"""From one file to its documents."""
