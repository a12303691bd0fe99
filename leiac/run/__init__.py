"""Running programs in a process that lives on, as every command does but `leiac run`."""
