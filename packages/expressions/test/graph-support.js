import { DEFAULT_LIMITS, EARLIER_OUTPUTS, evaluate, parseGraphText, parseJson } from '../src/index.ts';

const KINDS = { run_id: 'text', previous: 'results' };
const NAMESPACES = ['inputs', 'trigger', 'env', 'loop', 'rejection', 'for_each'];

/** A stand-in for the graph compiler and a run: each key of the JSON object is a root name. */
export function world(json, limits = DEFAULT_LIMITS) {
  const roots = parseJson(json, { keepsWholeFloats: true });
  const [notes, reads, uses] = [[], [], []];
  const resolve = (written, use) => {
    uses.push({ name: written, ...use });
    if (written === 'outputs') return { kind: 'namespace', value: { kind: 'variable', name: EARLIER_OUTPUTS } };
    const name = [...roots.keys()].find((id) => id === written || (use.isBare && id.replaceAll('-', '_') === written));
    const kind = NAMESPACES.includes(name) ? 'namespace' : (KINDS[name] ?? 'step');
    return name && { kind, value: { kind: 'variable', name } };
  };
  const read = (name) => reads.push(name) && roots.get(name);
  const scope = { limits, now: 0, random: Math.random, read, note: (message) => notes.push(message) };
  const parse = (text, mode) => parseGraphText(text, mode, resolve, limits);
  const compute = (expression) => evaluate(JSON.parse(JSON.stringify(expression)), scope);
  const run = (text, mode) => compute(parse(text, mode).expression);
  return { roots, notes, reads, uses, resolve, parse, compute, run };
}
