import { type Expression, GRAPH_FUNCTIONS, literal } from '@stepwell/expressions';
import { apply, assign, code, entryOf, listOf, mapOf, textsOf, variable } from '../../build.ts';
import { FOR_EACH, PARALLEL } from '../../keys/graph-steps.ts';
import { type Node, textOf } from '../../source/tree.ts';
import { loopsAround } from '../names.ts';
import { descendantsOf, type GraphStep } from '../outline.ts';
import type { Compile } from '../site.ts';
import { resultsBefore, resultsIn, VARIABLES } from '../variables.ts';

const DEFAULT_VARIABLE = 'item';

function warnOfPolicy({ fields, type }: GraphStep): void {
  for (const key of ['timeout', 'retry'].filter((one) => fields.has(one) && fields.text(one) !== '0'))
    fields.warnAtKey(key, `a ${type} step ignores "${key}"`, 'give it to the steps inside');
}

export const compileParallel: Compile = ({ step, file, body }) => {
  warnOfPolicy(step);
  const { block, children } = step;
  block.only(PARALLEL);
  if ((block.list('steps')?.length ?? 2) < 2) block.errorAtKey('steps', 'a parallel step has at least two steps');
  const join = PARALLEL.read(block, 'join') ?? 'all';
  const limit = PARALLEL.read(block, 'max_concurrency') ?? 5;
  body.add('steps', (path) => file.fork(step, path, join, limit));

  const [loop] = loopsAround(step);
  const results = variable(loop ? resultsIn(loop.id) : VARIABLES.results);
  const summary = apply(GRAPH_FUNCTIONS.joinParallel, results, textsOf(children.map(({ id }) => id)));
  return { output: entryOf(summary, 'output'), output_data: entryOf(summary, 'data') };
};

/** Its iterations are the items of a fan-out that takes one at a time, so the ledger has them and replays the failed. */
function warnOfHiding(step: GraphStep, name: string): void {
  const outer = loopsAround(step).find(
    ({ block }) => (textOf(block.node('variable')).trim() || DEFAULT_VARIABLE) === name,
  );
  if (!outer) return;
  const message = `the loop "${outer.id}" around this one already uses "${name}", and its value is hidden here`;
  step.block.warnAtKey('variable', message, 'give this one another "variable"');
}

export const compileForEach: Compile = (site) => {
  const { step, file, texts, body } = site;
  const { block, id } = step;
  warnOfPolicy(step);
  block.only(FOR_EACH);
  if (block.list('steps')?.length === 0) block.errorAtKey('steps', 'a for_each step has at least one step');
  const [range, items] = [site.word('range') === undefined ? undefined : block.node('range'), block.node('items')];
  if (!range && (!items || (items.kind === 'list' && items.items.length === 0)))
    block.diagnostics.error(block.offset, 'a for_each step needs "range" or "items"');

  const read = (node: Node): Expression =>
    node.kind === 'scalar' ? texts.read(node, 'lookUp') : texts.value(node, 'template');
  const values = apply(
    GRAPH_FUNCTIONS.iterate,
    range ? read(range) : literal(''),
    listOf((items?.kind === 'list' ? items.items : items ? [items] : []).map(read)),
    literal(FOR_EACH.read(block, 'max_iterations') ?? 20),
  );
  const [name, before] = [site.word('variable') ?? DEFAULT_VARIABLE, resultsBefore(id)];
  warnOfHiding(step, name);
  body.add('values', assign({ values: body.settle(values), [before]: mapOf({}) }));

  // A loop around it may have left the results of more iterations than it has now.
  const forget = apply(
    GRAPH_FUNCTIONS.forgetIterations,
    variable(VARIABLES.results),
    textsOf(descendantsOf(step).map((child) => child.id)),
  );
  body.add('forget', { kind: 'assign', assignments: [{ value: { ...forget, inPlace: true } as Expression }] });

  const outer = loopsAround(step).map((loop) => resultsIn(loop.id));
  const position = {
    index: variable('index'),
    iteration: code('index + 1'),
    total: code('values.length'),
    loop_id: literal(id),
  };
  const iteration = body
    .inner()
    .add(
      'begin',
      assign({
        for_each: apply(
          'map.merge',
          outer.length > 0 ? variable('for_each') : mapOf({}),
          mapOf({ ...position, [name]: variable('value') }),
        ),
        previous: variable(before),
      }),
    )
    .add('steps', (path) => file.fork(step, path, 'halt', 1));
  if (block.boolean('carry_forward') ?? true) iteration.add('carry', assign({ [before]: variable(resultsIn(id)) }));
  const onError = block.boolean('fail_fast') === false ? 'continue' : 'stop';
  body.add('each', (path) => ({
    kind: 'fork',
    over: { list: variable('values'), as: 'value', index: 'index', skipDuplicates: false },
    bodies: [iteration.emitInside(path)],
    shared: [...Object.values(VARIABLES), ...outer, before],
    reads: ['values', 'for_each', before, ...outer],
    limit: literal(1),
    onError,
  }));

  const summary = apply(GRAPH_FUNCTIONS.joinIterations, literal(id), literal(name), variable('values'));
  return { output: entryOf(summary, 'output'), output_data: entryOf(summary, 'data') };
};
