description: Scores each customer of last night's export, saves the scores in batches, and writes a report.

args:
  export: { type: string, default: customers.csv }

secrets: [WAREHOUSE_URL]

steps:
  read:
    call: rows.read
    args: { from: "${args.export}" }
    result: customers

  each:
    parallel:
      in: ${customers}
      as: row
      key: ${row.id}
      tolerate: 1%
      result: report
      yield: { id: "${row.id}", name: "${row.name}", score: "${score}" }
      steps:
        look:
          call: crm.score
          args: { email: "${row.email}" }
          result: score
        save:
          batch: { of: { id: "${row.id}", score: "${score}" }, as: rows, size: 500, within: 1s }
          call: sql.query
          args:
            url: ${secrets.WAREHOUSE_URL}
            sql: |
              insert into scores select * from json_to_recordset($1) as row (id bigint, score integer)
              on conflict (id) do update set score = excluded.score
            params: ["${rows}"]
          retry: 3

  write:
    call: rows.write
    args: { rows: "${report}", to: report.xlsx }
    result: written

  done:
    return: { read: "${customers.length}", reported: "${written.rowCount}" }
