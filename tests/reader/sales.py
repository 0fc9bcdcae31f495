"""A tiny sales file, and the rows that it holds."""

from datetime import date
from decimal import Decimal as D

HEADER, BODY = "day,item,amount\n", "2024-03-01,tea,1.5\n2024-03-02,#5,2\n"
CLEAN = HEADER + BODY
ROWS = [(date(2024, 3, 1), "tea", D("1.5")), (date(2024, 3, 2), "#5", 2)]
