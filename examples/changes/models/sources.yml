version: 2

sources:
  - name: debezium
    tables:
      - name: orders
        description: Each insert, update and delete of a PostgreSQL table, as Debezium reports it.
        config:
          meta:
            accrue:
              topic: shop.public.orders
              format: json
        columns:
          - name: op
            description: c for an insert, r for a snapshot's row, u for an update and d for a delete.
            data_type: text
          - name: lsn
            description: The change's position in PostgreSQL's log.
            data_type: bigint
            meta: {accrue: {from: value.source.lsn}}
          - {name: old_id, data_type: integer, meta: {accrue: {from: value.before.id}}}
          - {name: new_id, data_type: integer, meta: {accrue: {from: value.after.id}}}
          - {name: status, data_type: text, meta: {accrue: {from: value.after.status}}}
          - {name: total, data_type: "numeric(10,2)", meta: {accrue: {from: value.after.total}}}
