import { decode, fromPlain, type Value, withoutTags } from '@stepwell/expressions';
import { formatDuration, type Program } from '@stepwell/language';
import { errorJson, type Failure } from '@stepwell/machine';
import type { Expect, Selector, Test } from './file/schema.ts';
import { type Extent, matches } from './match.ts';
import { counted, type Problem, positionOf } from './problem.ts';
import { diff } from './report/diff.ts';
import { type Call, describeSelector, describeSpot, inline, isAt, keyPattern, selects } from './selector.ts';
import type { Item } from './simulation/items.ts';
import type { Simulation } from './simulation/simulation.ts';
import { stepNamed } from './steps.ts';

const SHOWN = 10;

type Check = (expect: Expect, simulation: Simulation) => Problem[];

/** All that is not as a test expects. Where the run ended in another way, the rest would only follow from that. */
export function compare({ expect = {}, mocks = [] }: Test, simulation: Simulation): Problem[] {
  const wrongEnd = checkStatus(expect, simulation);
  if (wrongEnd) return [wrongEnd];
  const checks = [checkValues, checkCalls, checkOrder, checkItems, checkSteps, checkElapsed, checkLogs];
  const unused = [...simulation.mocks.unused(mocks), ...simulation.inbox.unused()];
  return [...checks.flatMap((check) => check(expect, simulation)), ...unused];
}

/** The error as a real run shows it. */
function errorOf(program: Program, failure: Failure): Value {
  return decode(withoutTags(errorJson(program, failure)));
}

function some<T>(all: readonly T[], describe: (one: T) => string): string[] {
  const rest = all.length > SHOWN ? [`… and ${all.length - SHOWN} more`] : [];
  return [...all.slice(0, SHOWN).map(describe), ...rest].map((line) => `  ${line}`);
}

function checkStatus(expect: Expect, { root, runs, inbox }: Simulation): Problem | undefined {
  const { error, status = error === undefined ? 'completed' : 'failed' } = expect;
  const { ending } = root;
  if (status === (ending?.status ?? (root.isWaiting ? 'waiting' : undefined))) return undefined;
  if (!ending) {
    const waits = runs.flatMap(({ tasks }) => [...tasks.values()]).filter(({ waitsFor }) => waitsFor);
    const lacking = inbox.lacking();
    return {
      message: 'the run is stuck: it waits for what never comes',
      details: [
        ...some(waits, ({ spot, waitsFor }) => `${spot && describeSpot(spot)} waits for ${waitsFor}`).map((line) =>
          line.trim(),
        ),
        ...(lacking.length > 0 ? ['expect "status: waiting", or add to the test:', ...some(lacking, String)] : []),
      ],
    };
  }
  const wanted = { completed: 'complete', failed: 'fail', cancelled: 'be cancelled', waiting: 'wait' }[status];
  const message = `the run should ${wanted}, but ${ending.status === 'cancelled' ? 'was cancelled' : ending.status}`;
  if (ending.status === 'cancelled') return { message };
  if (ending.status === 'completed')
    return { message, details: [`its output: ${inline(decode(withoutTags(ending.outputJson)))}`] };
  const { step, code, message: reason } = ending.failure;
  return { message, details: [`${step === undefined ? '' : `at ${step}, `}with the code ${code}: ${reason}`] };
}

const checkValues: Check = (expect, { root: { ending, program }, store }) => {
  const check = (key: string, pattern: Value | undefined, actual: Value, extent: Extent): Problem[] =>
    pattern === undefined || matches(pattern, actual, extent)
      ? []
      : [{ message: `the ${key} differs`, at: positionOf(expect, key), details: diff(pattern, actual, extent) }];
  const stored = new Map(Object.entries(expect.store ?? {}));
  return [
    ...(ending?.status === 'completed'
      ? check('output', expect.output, decode(withoutTags(ending.outputJson)), 'whole')
      : []),
    ...(ending?.status === 'failed' ? check('error', expect.error, errorOf(program, ending.failure), 'part') : []),
    ...check(
      'store',
      stored,
      new Map(Array.from(stored.keys(), (key) => [key, store.named.get(key) ?? null])),
      'whole',
    ),
  ];
};

const isRight = (found: number, count: number | undefined): boolean =>
  count === undefined ? found > 0 : found === count;
const describeCall = (call: Call): string => `${describeSpot(call)}: ${call.action}`;

/** The one of several that differs least. */
function nearest(pattern: Value, candidates: readonly Value[]): string[] {
  const changes = (lines: string[]): number => lines.filter((line) => /^[-+]/.test(line)).length;
  const diffs = candidates.slice(0, 100).map((one) => diff(pattern, one, 'part'));
  return diffs.sort((a, b) => changes(a) - changes(b))[0] ?? [];
}

const checkCalls: Check = ({ calls: expected = [] }, { calls }) =>
  expected.flatMap((selector) => {
    const { count, args } = selector;
    const found = calls.filter((call) => selects(selector, call));
    if (isRight(found.length, count)) return [];
    const alike = calls.filter((call) => selects({ ...selector, args: undefined }, call)).map((call) => call.args);
    const listed = found.length > 0 ? found : calls;
    return {
      message: `${describeSelector(selector)}: expected ${count ?? 'at least 1'}, but found ${found.length}`,
      at: positionOf(selector),
      details:
        args !== undefined && found.length === 0 && alike.length > 0
          ? nearest(args, alike)
          : [listed.length > 0 ? 'the calls were:' : 'there were no calls', ...some(listed, describeCall)],
    };
  });

const checkOrder: Check = (expect, { calls }) => {
  const selectors = (expect.order ?? []).map((one): Selector => (typeof one === 'string' ? { step: one } : one));
  let from = 0;
  for (const [index, selector] of selectors.entries()) {
    const found = calls.findIndex((call, at) => at >= from && selects(selector, call));
    from = found + 1;
    if (found >= 0) continue;
    const before = selectors[index - 1];
    const named = calls.filter((call) => selectors.some((one) => selects(one, call)));
    const message = `there was no ${describeSelector(selector)}${before ? ` after the ${describeSelector(before)}` : ''}`;
    return [{ message, at: positionOf(expect, 'order'), details: ['the order was:', ...some(named, describeCall)] }];
  }
  return [];
};

function itemValue({ program, item, state, stage, attempts, failure }: Item): Value {
  return fromPlain({ key: item, state, stage, attempts, error: failure ? errorOf(program, failure) : null });
}

const checkItems: Check = ({ items: expected = [] }, { runs }) =>
  expected.flatMap((wanted) => {
    const { step, workflow, count, key, ...facts } = wanted;
    const pattern = fromPlain({ key: key === undefined ? undefined : keyPattern(key), ...facts });
    const all = runs
      .flatMap(({ items }) => items.all)
      .filter((item) => (item.isRoot || workflow !== undefined) && isAt({ step, workflow }, item))
      // The items of a fan-out inside the named one are not its own.
      .filter((item) => step === undefined || isOwnFanOut(item, step));
    const found = all.filter((item) => matches(pattern, itemValue(item), 'part'));
    if (isRight(found.length, count)) return [];
    const alike = key === undefined ? [] : all.filter((item) => isAt({ item: key }, item));
    const listed = found.length > (count ?? 0) ? found : all;
    return {
      message: `items with ${inline(pattern)}: expected ${count ?? 'at least 1'}, but found ${found.length}`,
      at: positionOf(wanted),
      details:
        found.length === 0 && alike.length > 0
          ? nearest(pattern, alike.map(itemValue))
          : [
              `of ${counted(all.length, 'item')}:`,
              ...some(listed, ({ item, state, stage }) => `${item} is ${state} at ${stage}`),
            ],
    };
  });

function isOwnFanOut({ program, step }: Item, name: string): boolean {
  const named = stepNamed(program, name);
  return 'path' in named && named.name === step.name;
}

const checkSteps: Check = (expect, { root: { program }, visits }) =>
  (['reached', 'notReached'] as const).flatMap((key) =>
    (expect[key] ?? []).flatMap((name) => {
      const step = stepNamed(program, name);
      const isReached = 'path' in step && visits.get(program)?.has(step.path) === true;
      if (isReached === (key === 'reached')) return [];
      return { message: `the step "${name}" was ${isReached ? '' : 'not '}reached`, at: positionOf(expect, key) };
    }),
  );

const checkElapsed: Check = (expect, { elapsedMs }) => {
  const { elapsed = {} } = expect;
  const { min = 0, max = Number.POSITIVE_INFINITY } =
    typeof elapsed === 'number' ? { min: elapsed, max: elapsed } : elapsed;
  if (elapsedMs >= min && elapsedMs <= max) return [];
  const [word, bound] = elapsedMs < min ? ['less', min] : ['more', max];
  const gap = formatDuration(Math.abs(elapsedMs - bound));
  const message = `the run took ${formatDuration(elapsedMs)}, which is ${gap} ${word} than ${formatDuration(bound)}`;
  return [{ message, at: positionOf(expect, 'elapsed') }];
};

const checkLogs: Check = (expect, { logs }) =>
  (expect.logs ?? [])
    .filter((wanted) => !logs.some(({ text }) => text.includes(wanted)))
    .map((wanted) => ({ message: `no line of the log has ${inline(wanted)}`, at: positionOf(expect, 'logs') }));
