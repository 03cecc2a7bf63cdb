# Fetches every page of a shop, has a child workflow price the rows, and loads them. It goes on past pages that fail.
# examples/crawl.mjs runs it, and replays those pages onward.
args:
  shop: { type: string, required: true }
  pages: { type: integer, required: true }
steps:
  crawl:
    parallel:
      in: ${array.range(args.pages)}
      as: number
      key: page-${number}
      concurrencyLimit: 100
      onError: ignore
      steps:
        fetch:
          call: http.get
          args: { url: "${args.shop}/pages/${number}" }
          retry: { attempts: 2, delay: 100ms }
          result: page
      yield: ${json.decode(page.body)}
      result: fetched

  # A page that failed has left a null.
  start:
    assign: { rows: [] }
  sift:
    for:
      in: ${fetched}
      as: row
      steps:
        keep:
          switch:
            - condition: ${row != null}
              assign:
                rows: ${list.concat(rows, row)}

  price:
    call: workflow.run
    args:
      name: crawl-prices
      inputs: { shop: "${args.shop}", rows: "${rows}" }
    result: priced

  # An upsert: an onward replay sends it again, with the late rows among the others.
  load:
    call: http.put
    args: { url: "${args.shop}/rows", body: "${priced}" }
    retry: 3

  done:
    return: { pages: "${args.pages}", loaded: "${priced.length}" }
