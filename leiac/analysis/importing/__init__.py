"""What importing a generated module runs, and which names it gives to Python."""
