"""What a command and the app both do."""
