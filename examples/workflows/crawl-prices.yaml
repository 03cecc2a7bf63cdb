# The second stage of crawl.yaml. An onward replay knows each row by its key, so it prices only the late ones.
args:
  shop: { type: string, required: true }
  rows: { type: array, required: true }
steps:
  rows:
    parallel:
      in: ${args.rows}
      as: row
      key: ${row.sku}
      concurrencyLimit: 100
      onError: continue
      steps:
        quote:
          call: http.get
          args: { url: "${args.shop}/prices/${row.sku}" }
          retry: { attempts: 2, delay: 100ms }
          result: reply
      yield: ${map.merge(row, json.decode(reply.body))}
      result: priced
  done:
    return: ${priced}
