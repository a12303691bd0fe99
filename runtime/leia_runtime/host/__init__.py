"""What is in force for the running code: Host settings, budgets, deadlines, lane and trace."""
