"""How the library takes things from outside, so that a recording can keep and repeat them."""
