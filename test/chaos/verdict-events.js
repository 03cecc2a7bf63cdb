// Compares the accepted events with those that the debounced and the batched runs say they were given.
import { MODELS } from './models.js';

/** `ids` are the events of one key that pass `when`, in the order of their acceptance. `outputs` are of that key's runs. */
function* judgeBatches(ids, outputs, { size }) {
  const given = outputs.flatMap(({ events }) => events.map(({ id }) => id));
  for (const id of ids) {
    const times = given.filter((other) => other === id).length;
    if (times !== 1) yield `${id} is in ${times} runs`;
  }
  for (const { events, count } of outputs) {
    const own = events.map(({ id }) => id);
    const first = ids.indexOf(own[0]);
    if (String(own) !== String(ids.slice(first, first + count)) || count < 1 || count > size)
      yield `a run that counts ${count} events got [${own}]`;
  }
}

/** Each run stands for the events since the run before it, and gets the last of them. */
function* judgeDebounces(ids, outputs) {
  const ends = outputs.map(({ events: [{ id }], count }) => ({ id, count, end: ids.indexOf(id) + 1 }));
  let reached = 0;
  for (const { id, count, end } of ends.sort((a, b) => a.end - b.end)) {
    if (end === 0) yield `${id} should have started no run`;
    else if (end === reached) yield `${id} started a second run`;
    else if (count !== end - reached) yield `the run of ${id} counts ${count} events, not ${end - reached}`;
    reached = end;
  }
  if (reached < ids.length) yield `${ids.at(-1)} was the last of its key, and started no run`;
}

const JUDGES = { batch: judgeBatches, debounce: judgeDebounces };

export function* judgeEvents(runs, emitted) {
  for (const [workflow, { gathers }] of Object.entries(MODELS).filter(([, model]) => model.gathers)) {
    const keys = new Map();
    const of = (key) => keys.get(key) ?? keys.set(key, { ids: [], outputs: [] }).get(key);
    for (const { key, id, isWanted } of emitted) if (isWanted) of(key).ids.push(id);
    for (const { ending } of runs.filter((run) => run.workflow === workflow))
      if (ending.status === 'completed') of(ending.output.key).outputs.push(ending.output);
    for (const { ids, outputs } of keys.values())
      for (const fault of JUDGES[gathers.kind](ids, outputs, gathers)) yield `${gathers.kind}: ${fault}`;
  }
}
