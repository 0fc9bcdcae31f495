"""The SQL functions, with the algorithms and the file reader under them."""
