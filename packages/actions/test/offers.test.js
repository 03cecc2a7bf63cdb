import { DEFAULT_LIMITS, encode, parseJson } from '@stepwell/expressions';
import { compile } from '@stepwell/language';
import { expect, test } from 'vitest';
import { offerTools } from '../src/agent/offers.ts';

test("a model is offered a workflow's nested inputs, but none that holds a file, and is held to them", async () => {
  const limits = DEFAULT_LIMITS;
  const text = 'args: {ids: {items: {type: integer, minimum: 1}}, scans: {items: {type: file}}}\nsteps: {a: {}}';
  const { program } = compile(text, { defaultName: 'w', catalog: { names: [], find: () => ({}) }, limits });
  const toolbox = { tools: [{ name: 't', target: { workflow: 'w' }, fixed: [] }], findWorkflow: async () => program };
  const [{ wire, check }] = await offerTools({ toolbox, limits });
  expect(JSON.parse(encode(wire)).function.parameters.properties).toEqual({
    ids: { type: 'array', items: { type: 'integer', minimum: 1 } },
  });
  await expect(check(parseJson('{"ids": [1, 0]}'))).rejects.toThrow('"ids[1]" must be at least 1, but is 0');
});
