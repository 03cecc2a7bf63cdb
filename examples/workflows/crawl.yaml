# Reads the price from every page of a shop. examples/crawl.mjs runs it, and replays the pages that fail.
args:
  shop: { type: string, required: true }
  pages: { type: integer, required: true }
steps:
  start:
    assign: { total: 0 }
  crawl:
    parallel:
      in: ${array.range(args.pages)}
      as: number
      key: page-${number}
      concurrencyLimit: 100
      onError: continue
      shared: [total]
      steps:
        fetch:
          call: http.get
          args: { url: "${args.shop}/pages/${number}" }
          retry: { attempts: 2, delay: 100ms }
          result: page
        parse:
          stage: parse
          assign:
            total: ${total + json.decode(page.body).price}
  done:
    return: { pages: "${args.pages}", total: "${total}" }
