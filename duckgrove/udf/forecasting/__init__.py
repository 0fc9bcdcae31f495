"""`forecast` and `backtest`."""
