from train_classifier('{{ ref("customers") }}', target := 'came_back', exclude := ['customer_id'])
