select customer_id, came_back, prediction, probability
from predict('{{ ref("loyalty_model") }}', '{{ ref("customers") }}')
