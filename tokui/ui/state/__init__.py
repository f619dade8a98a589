"""What the explorer knows, and all that changes it. Nothing here draws."""
