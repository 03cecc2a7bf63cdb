workflow: survey
tests:
  - name: finds the warmest station
    inputs: { api: "https://weather.example.com" }
    mocks:
      - { step: list, body: [oslo, rome] }
      - { step: read, item: oslo, body: { station: oslo, celsius: 4 } }
      - { step: read, item: rome, sequence: [{ error: connection reset }, { body: { station: rome, celsius: 18 } }] }
      - { call: weather.summarise, real: true }
    expect:
      output: { stations: 2, warmest: rome, meanCelsius: 11 }
      logs: [rome is the warmest]
