"""Working around servers that refuse a field, or send more text than the answer."""
