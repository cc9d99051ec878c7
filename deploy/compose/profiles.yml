likes:
  target: compose
  outputs:
    compose:
      type: postgres
      host: postgres
      port: 5432
      user: accrue
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      dbname: accrue
      schema: analytics
