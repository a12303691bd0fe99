"""What an application puts around a program: the Host, and what plugs into one."""
