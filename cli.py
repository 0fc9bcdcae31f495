"""Run duckgrove from a checkout: `python cli.py build`."""

from duckgrove.cli import main

if __name__ == "__main__":
    main()
