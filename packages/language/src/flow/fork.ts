import { type Expression, literal } from '@stepwell/expressions';
import { BRANCHES, FAN_OUT } from '../keys/flow.ts';
import type { Operation, StepOf } from '../program.ts';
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
import { readList } from './control.ts';

const DEFAULT_CONCURRENCY = 20;

type Form = Pick<StepOf<'fork'>, 'bodies' | 'over'>;

export function compileFork(site: Site, step: Fields, nested: Nested): Operation {
  const fields = step.map('parallel') ?? step;
  const shared = (fields.list('shared') ?? []).flatMap(
    (node) => checkVariableName(site, node.kind === 'scalar' ? node.written : `a ${node.kind}`, node.offset) ?? [],
  );
  return {
    kind: 'fork',
    ...(fields.has('branches') ? readBranches : readFanOut)(site, fields, shared, nested),
    shared,
    reads: site.scope.readsOf(site.path),
    limit: readLimit(site, fields),
    onError: BRANCHES.read(fields, 'onError') ?? 'stop',
    result: readTarget(site, fields, 'result'),
  };
}

function readLimit(site: Site, fields: Fields): Expression {
  const node = fields.node('concurrencyLimit');
  if (node && !isConstant(node)) return readNonText(site, fields, 'concurrencyLimit');
  return literal(BRANCHES.read(fields, 'concurrencyLimit') ?? DEFAULT_CONCURRENCY);
}

function readBranches(site: Site, fields: Fields, shared: string[], nested: Nested): Form {
  fields.only(BRANCHES);
  const bodies = (fields.list('branches') ?? []).map((node, index) => {
    const inside = { ...site, scope: site.scope.branch(site.path, shared), repeats: undefined, stage: undefined };
    return nested.list(inside, node, { prefix: `${site.path}/${index}`, isBranch: true });
  });
  return { bodies };
}

function readFanOut(site: Site, fields: Fields, shared: string[], nested: Nested): Form {
  fields.only(FAN_OUT);
  const [as, index] = ['as', 'index'].map((key) => {
    const name = readVariableName(site, fields, key);
    if (name !== undefined && shared.includes(name)) {
      fields.diagnostics.error(fields.keyOffset(key), `"${name}" is each item's own, so it cannot be shared`);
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
      nested.list({ ...site, scope, repeats: 'fan-out', stage: undefined }, fields.node('steps'), { isBranch: true }),
    ],
  };
}
