import { readLock } from '../gates.ts';
import { ANY_STEP, keysBeside, POLICY, STEP, STEP_KINDS, type StepKind } from '../keys/flow.ts';
import type { Table } from '../keys/table.ts';
import type { Instruction, Path } from '../program.ts';
import { Fields, isPrintable } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import { compileAgent } from './agent.ts';
import { compileAssign } from './assign.ts';
import { compileBatch } from './batch.ts';
import { compileCall } from './call.ts';
import { type Nested, readValue, type Site } from './context.ts';
import { compileLoop, compileSwitch, compileTry } from './control.ts';
import { compileFork } from './fork.ts';
import { checkReturned } from './interface.ts';
import { readJump } from './jump.ts';
import { compilePages } from './pages.ts';
import { applyPolicy, keyReader, readPolicy } from './policy.ts';
import { compileRun } from './run.ts';

const MAX_NAME_LENGTH = 128;

const COMPILERS: Readonly<Record<StepKind, (site: Site, step: Fields, nested: Nested) => Instruction>> = {
  assign: compileAssign,
  call: compileCall,
  run: compileRun,
  switch: compileSwitch,
  for: compileLoop,
  parallel: compileFork,
  try: compileTry,
  steps: (site, step, { list }) => ({ kind: 'block', first: list(site, step.node('steps')) }),
  raise: (site, step) => ({ kind: 'raise', value: readValue(site, step, 'raise') }),
  return(site, step) {
    checkReturned(step.diagnostics, site.file.declared?.output, step.node('return'));
    return { kind: 'return', value: readValue(site, step, 'return') };
  },
};

/** The keys that make several steps of a call. Each compiler gives the policy to a call among them. */
const AROUND_CALL = [
  ['tools', compileAgent],
  ['pages', compilePages],
  ['batch', compileBatch],
] as const;

const isKind = (key: string): key is StepKind => Object.hasOwn(COMPILERS, key);
const namesBeside = (kind: StepKind): string[] => Object.keys(keysBeside(kind));

const MISPLACED = new Map([
  ...STEP_KINDS.toReversed().flatMap((kind) =>
    namesBeside(kind).map((key) => [key, `it goes beside "${kind}"`] as const),
  ),
  ...['in', 'as'].map((key) => [key, 'it goes inside "for" or "parallel"'] as const),
  ...['shared', 'concurrencyLimit', 'onError', 'branches', 'yield', 'tolerate'].map(
    (key) => [key, 'it goes inside "parallel"'] as const,
  ),
]);

const nested: Nested = {
  list: compileList,
  part(site, label, fields, { keys, policyFrom } = {}) {
    const path = `${site.path}/${label}`;
    compileStep({ ...site, path, parent: site.path }, fields, {
      offset: fields.offset,
      following: null,
      keys,
      policyFrom,
    });
    return path;
  },
};

export function compileList(
  site: Site,
  node: Node | undefined,
  { prefix = site.path, isBranch = false } = {},
): Path | null {
  const { diagnostics } = site.file;
  if (!node) return null;
  if (node.kind === 'list') {
    diagnostics.error(node.offset, 'steps are a map of named steps, not a list', 'remove the "- " before each name');
    return null;
  }
  const { entries } = new Fields(diagnostics, node, '"steps"');
  const pathOf = (name: string): Path => `${prefix && `${prefix}/`}${name.replace(/[%/]/g, encodeURIComponent)}`;
  const paths = new Map(Array.from(entries.keys(), (name) => [name, pathOf(name)]));
  const inOrder = [...paths.values()];
  const inside = { ...site, parent: site.path || null, targets: { paths, outer: site.targets, isBranch } };

  [...entries].forEach(([name, { keyOffset, node: body }], index) => {
    if (name === '' || name.length > MAX_NAME_LENGTH || !isPrintable(name)) {
      diagnostics.error(keyOffset, `a step's name has 1 to ${MAX_NAME_LENGTH} printable characters`);
      return;
    }
    if (isKind(name) && body.kind !== 'map' && (body.kind === 'list' || body.value !== null)) {
      diagnostics.error(keyOffset, `"${name}" stands where the name of a step should be`, 'indent it under a name');
      return;
    }
    const step = new Fields(diagnostics, body, `the step "${name}"`);
    compileStep({ ...inside, path: pathOf(name), name }, step, {
      offset: keyOffset,
      following: inOrder[index + 1] ?? null,
    });
  });
  return inOrder[0] ?? null;
}

interface StepOptions {
  readonly offset: number;
  readonly following: Path | null;
  readonly keys?: Table;
  readonly policyFrom?: Fields;
}

function compileStep(outer: Site, step: Fields, { offset, following, keys = STEP, policyFrom }: StepOptions): void {
  const stage = step.textThat('stage', 'a short name', (text) => text.length <= MAX_NAME_LENGTH && isPrintable(text));
  const site = { ...outer, stage: stage ?? outer.stage };
  const { diagnostics, steps } = site.file;
  const written = [...step.entries.keys()].filter(isKind);
  for (const extra of written.slice(1)) {
    const message = `a step does one thing, but this has both "${written[0]}" and "${extra}"`;
    step.errorAtKey(extra, message, `give "${extra}" a step of its own`);
  }
  const own = written.length > 0 ? written : STEP_KINDS;
  const callers = keys.names.filter((key) => !(key in STEP.keys));
  step.only(keys.pick([...own, ...written.flatMap(namesBeside), ...callers, ...ANY_STEP.names]), MISPLACED);

  const lock = readLock(step, keyReader(site));
  const policies = [written[0] === 'try' ? undefined : step, policyFrom].filter((one) => one !== undefined);
  const compileAround = written[0] === 'call' && AROUND_CALL.find(([key]) => step.has(key))?.[1];
  const [instruction = { kind: 'nothing' }] = compileAround
    ? [compileAround(site, step, policies)]
    : written.map((kind) => COMPILERS[kind](site, step, nested));
  for (const key of POLICY.names) {
    if (!policyFrom?.has(key) || !step.has(key) || instruction.kind === 'try') continue;
    step.errorAtKey(key, `"${key}" stands both inside "try" and beside it`);
  }
  const policy = { ...(compileAround ? {} : readPolicy(site, ...policies)), lock };
  const { path, name, parent } = site;
  const placement = {
    path,
    name,
    parent,
    following,
    stage: site.stage,
    next: readJump(site, step),
    ...diagnostics.position(offset),
  };
  steps.push({ ...placement, ...applyPolicy(site, instruction, policy) });
}
