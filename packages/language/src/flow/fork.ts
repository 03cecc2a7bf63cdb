import { type Expression, literal } from '@stepwell/expressions';
import { BRANCHES, FAN_OUT, PERCENTAGE } from '../keys/flow.ts';
import type { Instruction, Step, StepOf, Tolerance } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import { isConstant } from '../source/tree.ts';
import {
  checkVariableName,
  type Nested,
  readNonText,
  readTarget,
  readValue,
  readVariableName,
  type Site,
} from './context.ts';
import { enterLoop, readList } from './control.ts';
import type { VariableScope } from './variables.ts';

const DEFAULT_CONCURRENCY = 20;

type Form = Pick<StepOf<'fork'>, 'bodies' | 'over' | 'yield'>;

export function compileFork(site: Site, step: Fields, nested: Nested): Instruction {
  const fields = step.map('parallel') ?? step;
  const shared = (fields.list('shared') ?? []).flatMap(
    (node) => checkVariableName(site, node.kind === 'scalar' ? node.written : `a ${node.kind}`, node.offset) ?? [],
  );
  const firstInside = site.file.steps.length;
  const form = (fields.has('branches') ? readBranches : readFanOut)(site, fields, shared, nested);
  const tolerate = form.over && readTolerance(fields);
  checkResult(fields, site.file.steps.slice(firstInside));
  return {
    kind: 'fork',
    ...form,
    shared,
    reads: site.scope.readsOf(site.path),
    limit: readLimit(site, fields),
    onError: tolerate ? 'ignore' : (BRANCHES.read(fields, 'onError') ?? 'stop'),
    tolerate,
    result: readTarget(site, fields, 'result'),
  };
}

function readTolerance(fields: Fields): Tolerance | undefined {
  if (fields.has('tolerate') && fields.has('onError'))
    fields.errorAtKey('onError', '"tolerate" already says what a failure does', 'remove "onError"');
  return fields.parsed('tolerate', 'a number of items, or a share such as 1% or 0.5%', (written) => {
    if (/^\d{1,10}$/.test(written)) return { count: Number(written) };
    return PERCENTAGE.test(written) ? { percent: Number.parseFloat(written) } : undefined;
  });
}

function checkResult(fields: Fields, inside: readonly Step[]): void {
  if (fields.has('yield') && !fields.has('result'))
    fields.errorAtKey('yield', '"yield" has no list to fill', 'add "result: NAME" beside it');
  if (!fields.has('result') || fields.has('yield') || inside.length === 0) return;
  // A call inside an inner fork gives its result to that fork's branch, and not to this one's.
  const paths = new Map(inside.map((step) => [step.path, step]));
  const isOwn = ({ parent }: Step): boolean => {
    const around = paths.get(parent ?? '');
    return !around || (around.kind !== 'fork' && isOwn(around));
  };
  const gives = (step: Step): boolean => step.kind === 'call' || (step.kind === 'fork' && step.result !== undefined);
  if (inside.some((step) => gives(step) && isOwn(step))) return;
  fields.errorAtKey(
    'result',
    'nothing can fill this "result": its branches have no call, and no parallel with a "result"',
    'add "yield: ${…}" to say what each branch gives',
  );
}

function readYield(site: Site, fields: Fields, scopes: readonly VariableScope[]): Expression | undefined {
  if (!fields.has('yield')) return undefined;
  const expression = site.file.expressions.read(fields.node('yield'));
  for (const scope of scopes) scope.use(expression);
  return expression;
}

function readLimit(site: Site, fields: Fields): Expression {
  const node = fields.node('concurrencyLimit');
  if (node && !isConstant(node)) return readNonText(site, fields, 'concurrencyLimit');
  return literal(BRANCHES.read(fields, 'concurrencyLimit') ?? DEFAULT_CONCURRENCY);
}

function readBranches(site: Site, fields: Fields, shared: string[], nested: Nested): Form {
  fields.only(BRANCHES);
  const scopes: VariableScope[] = [];
  const bodies = (fields.list('branches') ?? []).map((node, index) => {
    const inside = {
      ...site,
      scope: site.scope.branch(site.path, shared),
      repeats: undefined,
      stage: undefined,
      isItem: false,
    };
    scopes.push(inside.scope);
    return nested.list(inside, node, { prefix: `${site.path}/${index}`, isBranch: true });
  });
  return { bodies, yield: readYield(site, fields, scopes) };
}

function readFanOut(site: Site, fields: Fields, shared: string[], nested: Nested): Form {
  fields.only(FAN_OUT);
  const [as, index] = ['as', 'index'].map((key) => {
    const name = readVariableName(site, fields, key);
    if (name !== undefined && shared.includes(name)) {
      fields.errorAtKey(key, `"${name}" is each item's own, so it cannot be shared`);
    }
    return name;
  });
  const over = {
    list: readList(site, fields),
    as: as ?? '',
    index,
    key: fields.has('key') ? readValue(site, fields.single('key', 'text'), 'key', [as, index]) : undefined,
    skipDuplicates: FAN_OUT.read(fields, 'onDuplicate') === 'skip',
  };
  const scope = site.scope.branch(site.path, shared).bind(as, index);
  return {
    over,
    bodies: [
      nested.list(
        { ...enterLoop(site, fields, 'fan-out'), scope, stage: undefined, isItem: true },
        fields.node('steps'),
        {
          isBranch: true,
        },
      ),
    ],
    yield: readYield(site, fields, [scope]),
  };
}
