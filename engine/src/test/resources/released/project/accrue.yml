dialect: bigquery
publish_interval: 100ms
