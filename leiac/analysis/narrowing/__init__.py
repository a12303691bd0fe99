"""What holds at one point of a function: values that are not nil, ranges, and safe indexes."""
