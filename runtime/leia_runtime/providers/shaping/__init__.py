"""Having a model's server enforce the shape of an answer. Recordings see none of this."""
