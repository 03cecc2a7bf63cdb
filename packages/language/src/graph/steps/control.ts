import { type Expression, GRAPH_FUNCTIONS, graphSequence, literal } from '@stepwell/expressions';
import { apply, assign, choice, code, entryOf, mapOf, variable } from '../../build.ts';
import { BRANCH, COMPUTE, CONDITIONAL, GOTO } from '../../keys/graph-steps.ts';
import { ROUTE } from '../../program.ts';
import { Fields } from '../../source/fields.ts';
import { type Node, textOf } from '../../source/tree.ts';
import type { Compile, Site } from '../site.ts';
import { VARIABLES } from '../variables.ts';

const MAX_BRANCHES = 100;

export const compileCompute: Compile = ({ step: { block }, texts, body }) => {
  const outputs = block.only(COMPUTE).node('outputs');
  const entries = outputs?.kind === 'map' && block.map('outputs') ? [...outputs.entries] : [];
  if (outputs && entries.length === 0)
    block.diagnostics.error(outputs.offset, '"outputs" must be a map with at least one entry');
  const values = entries.map(([key, { keyOffset, node }]) => {
    if (!/^[A-Za-z]\w*$/.test(key))
      block.diagnostics.error(keyOffset, 'an output\'s name has letters, digits and "_", and starts with a letter');
    return [key, texts.as({ isComputing: true }).value(node, 'computed')] as const;
  });
  body.add('compute', assign({ got: body.settle(graphSequence(values)) }));
  return { output: apply(GRAPH_FUNCTIONS.json, variable('got')), output_data: variable('got') };
};

interface Branch {
  readonly condition?: Node;
  readonly target?: Node;
  readonly value?: Node;
}

function readBranches({ step: { fields, block } }: Site): Branch[] {
  if (!fields.has('conditional') && fields.has('condition')) {
    const arm = (key: string, condition?: Node): Branch[] =>
      fields.has(key) ? [{ condition, target: fields.node(key), value: fields.node(`${key}_value`) }] : [];
    return [...arm('on_true', fields.require('on_true').node('condition')), ...arm('on_false')];
  }
  const nodes = block.only(CONDITIONAL).list('branches');
  if (nodes && (nodes.length === 0 || nodes.length > MAX_BRANCHES))
    block.errorAtKey('branches', `a conditional has 1 to ${MAX_BRANCHES} branches`);
  return (nodes ?? []).slice(0, MAX_BRANCHES).map((node) => {
    const branch = new Fields(block.diagnostics, node, 'a branch').only(BRANCH);
    return { condition: branch.node('condition'), target: branch.node('goto'), value: branch.node('value') };
  });
}

/** Says whether the step's choice counts: inside a wrapper every step runs. */
function isRouting({ step: { wrapper, type, fields } }: Site): boolean {
  if (wrapper)
    fields.diagnostics.warn(
      fields.offset,
      `a ${type} step inside "${wrapper.id}" leads nowhere: all of that step's steps run`,
    );
  return !wrapper;
}

export const compileConditional: Compile = (site) => {
  const { step, file, body } = site;
  const texts = site.texts.as({ isCondition: true });
  const branches = readBranches(site);
  const isEnd = ({ target }: Branch): boolean => textOf(target).trim() === 'end' && !file.outline.byId.has('end');
  const targets = branches.map((branch) => (isEnd(branch) ? null : (file.outline.find(branch.target) ?? null)));
  if (isRouting(site)) step.targets = targets;

  const matched = branches.reduceRight((otherwise: Expression, { condition, target, value }, index) => {
    const isDefault = /^\s*(default)?\s*$/i.test(textOf(condition));
    const data = mapOf({
      matched_branch_index: literal(index),
      matched_branch_label: literal(isDefault ? 'default' : `branch ${index + 1}`),
      matched_condition: literal(condition ? textOf(condition) : 'default'),
      matched_value_expr: literal(textOf(value)),
      matched_output: value && textOf(value).trim() ? texts.read(value, 'value') : literal(''),
      matched_goto: literal(textOf(target)),
    });
    return condition ? choice(texts.read(condition, 'condition'), data, otherwise) : data;
  }, mapOf({}));
  body.add('choose', assign({ got: body.settle(matched) }));
  return {
    output: code('got.matched_output ?? ""'),
    output_data: variable('got'),
    [ROUTE]: code('got.matched_branch_index'),
  };
};

/** Assignments that add one to a step's count, which they leave in `count`. */
export function countOnce(id: string): Record<string, Expression> {
  const counts = variable(VARIABLES.counts);
  return {
    count: {
      kind: 'chain',
      first: entryOf(counts, id),
      rest: [
        { operator: '??', operand: literal(0) },
        { operator: '+', operand: literal(1) },
      ],
    },
    [VARIABLES.counts]: apply('map.put', counts, literal(id), variable('count')),
  };
}

export const compileGoto: Compile = (site) => {
  const { step, file, body } = site;
  const { block } = step;
  block.only(GOTO);
  const target = file.outline.find(block.node('target'));
  if (isRouting(site)) step.returnsTo = target;
  const most = GOTO.read(block, 'max_iterations') ?? 3;
  const condition = block.node('condition');

  body.add(
    'count',
    assign({ ...countOnce(step.id), [VARIABLES.loop]: code('{iteration: math.max(loop.iteration, count)}') }),
  );
  const guard = condition ? site.texts.as({ isCondition: true }).read(condition, 'condition') : literal(true);
  return { [ROUTE]: body.settle(choice(code(`count <= ${most}`), guard, literal(false))) };
};
