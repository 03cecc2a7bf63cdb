import { ValueError } from '../errors.ts';
import { pythonJson, pythonText } from '../graph/python/render.ts';
import { formatCount, type Limits } from '../limits.ts';
import type { Edit } from '../values/edit.ts';
import { joinText, shorten } from '../values/text.ts';
import type { Value, ValueMap } from '../values/value.ts';
import { computing, editing, type Library } from './define.ts';

/** What the steps of graph files compile to. No expression can spell these names. */
export const GRAPH_FUNCTIONS = {
  text: 'as Python text',
  json: 'as Python JSON',
  trigger: 'the flat trigger',
  iterate: 'the values of a for_each',
  forgetIterations: 'without iterations',
  joinIterations: 'the result of a for_each',
  joinParallel: 'the result of a parallel',
  joinMappers: 'the results of mappers',
  handedOver: 'what is handed over',
  dataOfAll: "all steps' data",
  outputOf: "an action's output",
  dataOf: "an action's data",
  lastOutput: 'the last output',
} as const;

const mapOf = (fields: Record<string, Value>): ValueMap => new Map(Object.entries(fields));
const fieldOf = (map: Value | undefined, key: string): Value => (map instanceof Map ? map.get(key) : null) ?? null;

function flatten(trigger: ValueMap, limits: Limits): ValueMap {
  const flat = new Map(trigger);
  for (const [name, part] of trigger) {
    if (!(part instanceof Map)) continue;
    if (name === 'metadata') flat.set(name, pythonJson(part, limits));
    for (const [key, value] of part) flat.set(`${name}.${key}`, value);
  }
  return flat;
}

/** A list stands for its elements, and any other value for its text. */
function iterate(range: Value, items: readonly Value[], most: number, limits: Limits): Value[] {
  const check = (count: number): number => {
    if (count <= most) return count;
    throw new ValueError(`there are ${formatCount(count)} values, and "max_iterations" is ${formatCount(most)}`);
  };
  const expand = (value: Value): Value[] =>
    Array.isArray(value) ? value : [value instanceof Map ? value : pythonText(value, limits)];
  const text = Array.isArray(range) ? undefined : pythonText(range, limits).trim();
  const [, from, to] = /^(-?\d{1,15})\s*(?:\.\.|-)\s*(-?\d{1,15})$/.exec(text ?? '')?.map(Number) ?? [];
  if (from !== undefined && to !== undefined && from <= to)
    return Array.from({ length: check(to - from + 1) }, (_, index) => String(from + index));
  if (text && /\.\.|.-/.test(text))
    throw new ValueError(`"range" must be two whole numbers that ascend, as in 1..5, but is "${shorten(text, 60)}"`);
  const values = text === '' ? items.flatMap(expand) : expand(text ?? range);
  check(values.length);
  return values;
}

function joinIterations(id: string, name: string, values: readonly Value[], limits: Limits): ValueMap {
  const total = values.length;
  const iterations = values.map(
    (value, index) => `iter ${index + 1} (${name}=${pythonText(value, limits)}): completed`,
  );
  const output = joinText([`for_each '${id}': ${total}/${total} iterations completed`, ...iterations], '\n', limits);
  return mapOf({ output, data: mapOf({ completed: total, iterations_completed: total, total, iterations }) });
}

/** `results` is in the order in which the steps ended. */
function joinParallel(results: ValueMap, ids: readonly Value[], limits: Limits): ValueMap {
  const own = new Set(ids);
  const ended = [...results].filter(([id]) => own.has(id));
  const outputs = ended.flatMap(([id, result]) =>
    fieldOf(result, 'status') === 'completed' ? `[${id}]: ${fieldOf(result, 'output')}` : [],
  );
  const statuses = new Map(ended.map(([id, result]) => [id, fieldOf(result, 'status')]));
  return mapOf({
    output: joinText(outputs, '\n---\n', limits),
    data: mapOf({ sub_results: statuses, completed: outputs.length, total: ids.length }),
  });
}

/** A mapper that failed has null for its reply. */
function joinMappers(splits: readonly Value[], replies: readonly Value[], limits: Limits): ValueMap {
  const parts = replies.flatMap((reply, index) =>
    reply ? `Part ${index + 1} (${shorten(String(splits[index]), 200)}):\n${fieldOf(reply, 'text')}` : [],
  );
  if (parts.length === 0) throw new ValueError(`all ${splits.length} mappers failed`);
  const results = replies.map((reply, index) =>
    mapOf({
      index,
      segment: splits[index] ?? null,
      agent_id: fieldOf(reply, 'id'),
      status: reply ? 'completed' : 'failed',
      output: fieldOf(reply, 'text') ?? '',
      files: fieldOf(reply, 'files') ?? [],
    }),
  );
  const counts = {
    total_splits: splits.length,
    successful_mappers: parts.length,
    failed_mappers: splits.length - parts.length,
    skipped_mappers: 0,
  };
  return mapOf({ text: joinText(parts, '\n\n', limits), data: mapOf({ ...counts, mapper_results: results }) });
}

export const GRAPH_STEP_FUNCTIONS: Library = {
  [GRAPH_FUNCTIONS.text]: computing(['any'], ([value], { limits }) => pythonText(value, limits)),
  [GRAPH_FUNCTIONS.json]: computing(['any'], ([value], { limits }) => pythonJson(value, limits)),
  [GRAPH_FUNCTIONS.trigger]: computing(['map'], ([trigger], { limits }) => flatten(trigger, limits)),
  [GRAPH_FUNCTIONS.iterate]: computing(['any', 'list', 'integer'], (args, { limits }) => iterate(...args, limits)),
  [GRAPH_FUNCTIONS.forgetIterations]: editing(['map', 'list'], ([results, ids]) =>
    ids.flatMap((id) => {
      const edits: Edit[] = [];
      while (results.has(`${id}__iter_${edits.length + 1}`))
        edits.push(['delete', null, `${id}__iter_${edits.length + 1}`]);
      return edits;
    }),
  ),
  [GRAPH_FUNCTIONS.joinIterations]: computing(['text', 'text', 'list'], (args, { limits }) =>
    joinIterations(...args, limits),
  ),
  [GRAPH_FUNCTIONS.joinParallel]: computing(['map', 'list'], (args, { limits }) => joinParallel(...args, limits)),
  [GRAPH_FUNCTIONS.joinMappers]: computing(['list', 'list'], (args, { limits }) => joinMappers(...args, limits)),
  [GRAPH_FUNCTIONS.handedOver]: computing(['any', 'text', 'text'], ([result, id, key]) => {
    if (fieldOf(result, 'agent_id') === null)
      throw new ValueError(`step "${id}" has had no agent, so there is nothing to hand over`);
    return fieldOf(result, key);
  }),
  // Inside a loop, the results of its earlier iterations would make each cost more than the last.
  [GRAPH_FUNCTIONS.dataOfAll]: computing(['list'], ([maps]) => {
    const all = (maps as ValueMap[]).flatMap((results) => [...results]);
    const shown = maps.length > 1 ? all.filter(([id]) => !/__iter_\d+$/.test(id)) : all;
    return new Map(shown.map(([id, result]) => [id, fieldOf(result, 'output_data')]));
  }),
  [GRAPH_FUNCTIONS.outputOf]: computing(['any'], ([value], { limits }) => {
    const output = fieldOf(value, 'output') ?? value ?? '';
    return typeof output === 'string' ? output : pythonJson(output, limits);
  }),
  [GRAPH_FUNCTIONS.dataOf]: computing(['any'], ([value]) => (value instanceof Map ? value : new Map())),
  [GRAPH_FUNCTIONS.lastOutput]: computing(['map', 'list'], ([results, ids]) =>
    fieldOf(
      ids.map((id) => results.get(String(id))).findLast((result) => fieldOf(result, 'status') === 'completed'),
      'output',
    ),
  ),
};
