"""The standard library, one module each. A module's public functions are its members in Leia."""
