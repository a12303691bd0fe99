"""Who answers a request: one module for each wire protocol, over one HTTP layer."""
