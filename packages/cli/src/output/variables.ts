import type { VariablesView } from '@stepwell/contract';
import { formatCount } from '@stepwell/expressions';
import { section } from './table.ts';
import { describeStep, oneLine } from './words.ts';

const rowsOf = (variables: VariablesView['variables']): string[][] =>
  variables.map(({ name, json, bytes }) => [name, json ?? `(${formatCount(bytes)} bytes)`].map(oneLine));

export function renderVariables({ note, variables, branches }: VariablesView): string {
  const inner = branches.map(({ step, item, variables: own }) =>
    section([oneLine(describeStep({ path: step, item })), ''], rowsOf(own)),
  );
  return [section(['Variables', ''], rowsOf(variables)), ...inner, `\n${oneLine(note)}\n`].join('');
}
