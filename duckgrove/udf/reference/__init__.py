"""The functions, described once for `grove_functions()`, the shell and docs/reference.md."""
