/** `call: weather.summarise` */
export function summarise({ readings }, { log }) {
  const warmest = readings.reduce((best, reading) => (reading.celsius > best.celsius ? reading : best));
  const total = readings.reduce((sum, { celsius }) => sum + celsius, 0);
  log(`${warmest.station} is the warmest, at ${warmest.celsius} °C`);
  return {
    stations: readings.length,
    warmest: warmest.station,
    meanCelsius: Number((total / readings.length).toFixed(1)),
  };
}
