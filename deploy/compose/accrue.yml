dialect: bigquery
kafka:
  bootstrap.servers: kafka:9092
schema_registry:
  url: http://registry:8081
