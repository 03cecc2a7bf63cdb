// Keys that an expression under `pages` names, and that a response does not have.
import { childrenOf, type Expression, shorten, type Value } from '@stepwell/expressions';

type Access = Extract<Expression, { kind: 'access' }>;
type Compute = (part: Expression) => Value;

const isResponse = (part: Expression): boolean =>
  part.kind === 'variable' && ['body', 'headers', 'links'].includes(part.name);

/** The standard for the Link header leaves `next` out on the last page. */
function isNextLink({ base, keys }: Access): boolean {
  const key = keys[0]?.key;
  return base.kind === 'variable' && base.name === 'links' && key?.kind === 'literal' && key.value === 'next';
}

function missingIn(access: Access, compute: Compute): string | undefined {
  for (const [at, { key }] of access.keys.entries()) {
    const map = compute({ ...access, keys: access.keys.slice(0, at) });
    if (map === null) break;
    const name = String(compute(key));
    if (map instanceof Map && !map.has(name))
      return `has no "${name}"${map.size > 0 ? `, only ${shorten([...map.keys()].join(', '), 200)}` : ''}`;
  }
  return undefined;
}

/** The parts that have been computed, but for those that `??` allows to be missing. */
function* neededParts(expression: Expression, compute: Compute): Generator<Expression> {
  if (expression.kind === 'choice') {
    yield expression.test;
    yield compute(expression.test) ? expression.yes : expression.no;
  } else if (expression.kind === 'chain') {
    const { first, rest } = expression;
    const lastFallback = rest.findLastIndex(({ operator }) => operator === '??');
    if (lastFallback < 0) yield first;
    for (const [at, { operator, operand }] of rest.entries()) {
      if (at < lastFallback) continue;
      const left = compute({ ...expression, rest: rest.slice(0, at) });
      const isSkipped = operator === '&&' ? !left : operator === '||' ? left : operator === '??' && left !== null;
      if (!isSkipped) yield operand;
    }
  } else if (expression.kind !== 'arrow') yield* childrenOf(expression);
}

/** Says which key is the first that is missing, and which there are. It throws where computing the expression does. */
export function findMissing(expression: Expression, compute: Compute): string | undefined {
  if (expression.kind === 'access' && isResponse(expression.base))
    return isNextLink(expression) ? undefined : missingIn(expression, compute);
  for (const part of neededParts(expression, compute)) {
    const missing = findMissing(part, compute);
    if (missing) return missing;
  }
  return undefined;
}
