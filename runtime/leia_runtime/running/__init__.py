"""Running a program: the runner that every command uses, and a process's flags and streams."""
