// `agent.run` with `tools` becomes a block that calls the model, runs each tool that it has asked for, and goes round again.
// So every call is an ordinary step, with its own checkpoint, policy and replay.
import { type Expression, literal, walk } from '@stepwell/expressions';
import { assign, choice, code, listOf, mapOf, renamed, variable } from '../build.ts';
import { AGENT_ACTION, type Instruction, type Step, TURN_ARGUMENT } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import { readCall } from './call.ts';
import { readTarget, type Site } from './context.ts';
import { readPolicy } from './policy.ts';
import { type Conversation, compileTool } from './tool.ts';

/** The first turn stores these with its reply, so the later ones need not carry them. */
const OPENING = ['prompt', 'messages'];

/** The answer to a call whose tool a replay with another file has taken away. */
const REMOVED = "{code: 'unknown_tool', message: 'there is no longer a tool named ' + asked.tool}";

/** `policies` hold the step's `retry`, `timeout` and `throttle`, which are each model call's. */
export function compileAgent(site: Site, step: Fields, policies: readonly Fields[]): Instruction {
  const { file, path, name, stage } = site;
  const call = readCall(site, step);
  checkCall(site, step, call);

  // No expression of a file can spell these names.
  const names = {
    past: `the turns of ${path}`,
    reply: `the reply of ${path}`,
    answers: `the answers of ${path}`,
    asked: `the tool call of ${path}`,
    outcome: `the tool's outcome of ${path}`,
  };
  const own = (source: string): Expression => renamed(code(source), names);
  const conversation: Conversation = {
    parent: `${path}/pick`,
    id: own('asked.id'),
    input: own('asked.input'),
    outcome: names.outcome,
    answer: (entry) => {
      const args = [variable(names.answers), mapOf({ id: own('asked.id'), ...entry })];
      return { kind: 'assign', assignments: [{ value: { kind: 'call', name: 'array.push', args, inPlace: true } }] };
    },
  };
  const listed = step.map('tools');
  if (listed?.entries.size === 0)
    step.errorAtKey('tools', '"tools" is empty', 'indent each tool under it, by its name');
  const tools = Array.from(listed?.entries ?? [], ([toolName, entry]) =>
    compileTool(site, toolName, entry, conversation),
  );

  const entries = (call.args.kind === 'map' ? call.args.entries : []).map(([key, value]) => {
    const isOpening = key.kind === 'literal' && OPENING.includes(String(key.value));
    return [key, isOpening ? choice(own('past.length === 0'), value, literal(null)) : value] as const;
  });
  const turn = [literal(TURN_ARGUMENT), own('{past: past, answers: answers}')] as const;

  const position = file.diagnostics.position(step.keyOffset('call'));
  const at = (label: string, following?: string, parent = path) => ({
    path: `${path}/${label}`,
    name,
    stage,
    parent,
    following: following === undefined ? null : `${path}/${following}`,
    ...position,
  });
  const hidden = (...place: Parameters<typeof at>) => ({ ...at(...place), does: '' });
  const result = readTarget(site, step, 'result');
  const cases = tools.map(({ tool, first }) => ({
    condition: renamed(code('asked.tool === name'), { ...names, name: literal(tool.name) }),
    body: first,
  }));
  const cleared = Object.fromEntries(
    [...Object.values(names), ...tools.flatMap(({ variables }) => variables)].map((one) => [one, literal(null)]),
  );
  const steps: Step[] = [
    { ...hidden('start', 'model'), ...assign({ [names.past]: listOf([]), [names.answers]: listOf([]) }) },
    {
      ...at('model', 'more'),
      ...call,
      args: { kind: 'map', entries: [...entries, turn] },
      tools: tools.map(({ tool }) => tool),
      result: names.reply,
      policy: readPolicy(site, ...policies),
    },
    { ...hidden('more', 'end'), kind: 'switch', cases: [{ condition: own('reply.calls'), body: `${path}/turn` }] },
    {
      ...hidden('turn', undefined, `${path}/more`),
      kind: 'block',
      first: `${path}/keep`,
      next: { kind: 'step', path: `${path}/model` },
    },
    {
      ...hidden('keep', 'tools', `${path}/turn`),
      kind: 'assign',
      assignments: [{ value: own('array.push(past, reply.turn)') }, { target: names.answers, value: listOf([]) }],
    },
    {
      ...hidden('tools', undefined, `${path}/turn`),
      kind: 'loop',
      over: { list: own('reply.calls'), as: names.asked },
      first: `${path}/pick`,
    },
    {
      ...hidden('pick', undefined, `${path}/tools`),
      kind: 'switch',
      cases: [...cases, { condition: literal(true), body: `${path}/refused` }],
    },
    {
      ...hidden('refused', undefined, `${path}/pick`),
      ...conversation.answer({ error: own(`asked.error ?? ${REMOVED}`) }),
    },
    { ...hidden('end'), ...assign({ ...(result && { [result]: variable(names.reply) }), ...cleared }) },
  ];
  file.steps.push(...steps);
  return { kind: 'block', first: `${path}/start` };
}

function checkCall({ file }: Site, step: Fields, { action, args }: { action: string; args: Expression }): void {
  if (action !== AGENT_ACTION) step.errorAtKey('tools', `"tools" goes with ${AGENT_ACTION}`);
  else if (args.kind !== 'map')
    step.errorAtValue('args', 'beside "tools", "args" must be a map, and not an expression');
  for (const key of ['pages', 'batch'])
    if (step.has(key)) step.errorAtKey(key, `a step has either "tools" or "${key}"`);
  walk(args, (part) => {
    if (part.kind !== 'variable' || part.name !== 'secrets') return;
    const message = 'a conversation is stored and sent to the model, so it cannot hold a secret';
    file.diagnostics.error(file.expressions.variableOffsets.get(part) ?? 0, message, 'put it in the "args" of a tool');
  });
}
