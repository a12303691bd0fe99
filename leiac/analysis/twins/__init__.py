"""Function cloning: a specialised twin beside a function that must take any arguments."""
