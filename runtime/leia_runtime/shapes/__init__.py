"""Examples and JSON Schemas, as plain data: reading them, and checking data against them."""
