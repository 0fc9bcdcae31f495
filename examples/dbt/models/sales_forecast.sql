from forecast('{{ ref("daily_sales") }}', day := 'day', value := 'revenue', horizon := 7)
