"""What is known of the values that come from the library and from agents."""
