description: Reads every weather station of a network, a few at a time, and sums the readings up.

args:
  api: { type: string, required: true, description: The address of the network's API }

steps:
  list:
    call: http.get
    args: { url: "${args.api}/stations" }
    result: listing

  start:
    assign:
      readings: []

  survey:
    parallel:
      in: ${json.decode(listing.body)}
      as: station
      key: ${station}
      concurrencyLimit: 8
      shared: [readings]
      steps:
        read:
          call: http.get
          args: { url: "${args.api}/stations/${station}" }
          result: reply
          timeout: 5s
          retry: { attempts: 4, delay: 300ms }
        keep:
          assign:
            _: ${array.push(readings, json.decode(reply.body))}

  summarise:
    call: weather.summarise
    args: { readings: "${readings}" }
    result: summary

  done:
    return: ${summary}
