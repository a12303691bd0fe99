"""How each construct of Leia is lowered to Python."""
