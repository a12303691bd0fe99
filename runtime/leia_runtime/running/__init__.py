"""Running a program as a process: its flags, its streams and its exit status."""
