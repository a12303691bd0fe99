"""The dialect's blocks. Generated code passes their fields by keyword."""
