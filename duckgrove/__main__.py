from duckgrove.cli import main

main()
