import { type Expression, walk } from '@stepwell/expressions';
import type { ExpressionReader } from '../flow/expressions.ts';
import { CONCURRENCY, HEADER } from '../keys/header.ts';
import { ATTRIBUTES, type Program } from '../program.ts';
import { readLabel } from '../shell.ts';
import { type Fields, isPrintable } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import { readRateLimits } from './rate-limits.ts';
import { readSecrets } from './secrets.ts';
import { readTriggers, type Triggers } from './triggers.ts';

const MAX_NAME_LENGTH = 128;

export type Header = Omit<Program, 'inputs' | 'first' | 'steps'>;

/** The keys that every style of file shares, but for `env`, whose values each style reads in its own way. */
export function readHeader(
  root: Fields,
  expressions: ExpressionReader,
  defaultName: string,
  stepIds: readonly string[],
): Header {
  const name = root.text('name') ?? defaultName;
  if (name.length > MAX_NAME_LENGTH || !isPrintable(name)) {
    root.errorAtKey('name', `a workflow's name has at most ${MAX_NAME_LENGTH} printable characters`);
  }
  const triggers = readTriggers(root);
  const replay = HEADER.read(root, 'replay');
  return {
    name,
    description: root.textUnlessEmpty('description'),
    priority: HEADER.read(root, 'priority') ?? 0,
    timeoutMs: root.minutesAsMs('timeout-minutes'),
    deadlineMs: readDeadline(root),
    attributes: readAttributes(root, expressions),
    concurrency: withQueuedTicks(root, triggers, readConcurrency(root, expressions)),
    label: readLabel(root),
    pinsBuild: root.boolean('pinBuild') || undefined,
    secrets: readSecrets(root, stepIds),
    ...readRateLimits(root),
    isForceAllowed: root.boolean(spellingOf(root, 'force_allowed', 'force-allowed')) ?? true,
    isReplayAllowed: replay !== 'never',
    replaysOnward: replay === 'onward' || undefined,
    ...triggers,
    logRetention: HEADER.read(root, spellingOf(root, 'log_retention', 'log-retention')),
  };
}

/** The key as the file spells it, with `_` or with `-`. */
function spellingOf<Key extends string>(root: Fields, key: Key, hyphenated: Key): Key {
  if (!root.has(hyphenated)) return key;
  if (root.has(key)) root.errorAtKey(hyphenated, `"${hyphenated}" is the same key as "${key}"`);
  return hyphenated;
}

/** Reads a value of the header, which comes before any step and so can read only the given names. */
export function readEarly(
  root: Fields,
  expressions: ExpressionReader,
  node: Node | undefined,
  names: readonly string[],
): Expression {
  const expression = expressions.read(node);
  walk(expression, (part) => {
    if (part.kind !== 'variable' || names.includes(part.name)) return;
    const offset = expressions.variableOffsets.get(part) ?? root.offset;
    root.diagnostics.error(
      offset,
      `this comes before any step, so it can read only ${names.join(', ')}, not "${part.name}"`,
    );
  });
  return expression;
}

function readDeadline(root: Fields): number | undefined {
  const ms = root.durationMs('deadline');
  return ms === 0 ? root.errorAtValue('deadline', '"deadline" must be longer than zero') : ms;
}

function readAttributes(root: Fields, expressions: ExpressionReader): Program['attributes'] {
  const fields = root.map('attributes');
  if (!fields) return undefined;
  if (fields.entries.size > ATTRIBUTES.most)
    root.errorAtKey('attributes', `a run has at most ${ATTRIBUTES.most} attributes`);
  return Array.from(fields.entries, ([name, { node }]) => {
    if (!ATTRIBUTES.name.test(name)) fields.errorAtKey(name, `an attribute's name is ${ATTRIBUTES.names}`);
    if (node.kind !== 'scalar') fields.errorAtValue(name, 'an attribute is text, a number, true or false');
    return [name, readEarly(root, expressions, node, ['args'])];
  });
}

function readConcurrency(root: Fields, expressions: ExpressionReader): Program['concurrency'] {
  if (root.node('concurrency')?.kind === 'scalar') return { limit: HEADER.read(root, 'concurrency') ?? 1 };
  const fields = root.map('concurrency')?.only(CONCURRENCY);
  if (!fields) return undefined;
  const key = fields.has('key') ? readEarly(root, expressions, fields.node('key'), ['args']) : undefined;
  return { limit: CONCURRENCY.read(fields, 'limit') ?? 1, key };
}

/** Ticks queue for the workflow's one concurrency slot, like any other run. */
function withQueuedTicks(
  root: Fields,
  { schedules }: Triggers,
  concurrency: Program['concurrency'],
): Program['concurrency'] {
  if (!schedules?.some(({ overlap }) => overlap === 'queue')) return concurrency;
  if (concurrency && concurrency.limit > 1) {
    const message = `"overlap: queue" lets one run go at a time, and "concurrency" lets ${concurrency.limit}`;
    root.errorAtKey('concurrency', message, 'remove one of them: ticks queue under either');
  }
  return concurrency ?? { limit: 1 };
}
