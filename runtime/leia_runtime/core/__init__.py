"""Values, tables, operators, errors and tasks."""
