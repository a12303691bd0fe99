"""The boundary between a program and the world: providers, budgets, record, replay and trace."""
