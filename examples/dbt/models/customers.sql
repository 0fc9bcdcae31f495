-- Generated customers: those in town who spend over 40 come back.
select
    n as customer_id,
    ['town', 'suburb', 'farm'][n % 3 + 1] as region,
    n * 7 % 100 as spend,
    region = 'town' and spend > 40 as came_back
from range(300) as numbers(n)
