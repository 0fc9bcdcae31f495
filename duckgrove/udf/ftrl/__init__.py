"""FTRL-Proximal: a logistic model that learns a row at a time, and can go on learning."""
