"""What is in force for the running code: its Host's settings, budgets, deadlines and trace."""
