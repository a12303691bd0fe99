"""What the files of one program share, and where its output goes."""
