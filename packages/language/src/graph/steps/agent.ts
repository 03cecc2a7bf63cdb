import { type Expression, GRAPH_FUNCTIONS, literal } from '@stepwell/expressions';
import { type Arguments, apply, code, constant, joined, mapOf, textsOf } from '../../build.ts';
import { AGENT, HANDOFF, QUALITY_CHECK } from '../../keys/graph-agents.ts';
import type { Instruction } from '../../program.ts';
import { textOf } from '../../source/tree.ts';
import { resultOf } from '../names.ts';
import { namesIn, wordsIn } from '../outline.ts';
import type { Compile, Site } from '../site.ts';
import { AGENT_ACTIONS } from '../types.ts';

const ROLES = ['coder', 'researcher', 'reviewer'];
const RESERVED = [
  'template_name',
  'agent_type',
  'role',
  'managed_agent_id',
  'artifact_path',
  'sidecar_id',
  'exit_code',
  'stderr_tail',
  'skills',
  'structured_output_missing',
];

/** One turn of an agent, whose reply is `got` unless `result` names another variable. */
export function askAgent(site: Site, args: Arguments, result = 'got'): Instruction {
  const { step, file } = site;
  const skills = wordsIn(step.fields, 'skills');
  const shared = {
    step: literal(step.id),
    folder: file.folder,
    skills: skills.length > 0 ? textsOf(skills) : undefined,
    keepsNumerals: literal(true),
  };
  return site.call('agent.run', { ...shared, ...args }, { result, usesHost: true });
}

/** A step without an `agent` block takes its role and its agent from its action and its hints. */
function impliedBy(site: Site): { role: string; agent: string; prompt: string } {
  const { fields, id } = site.step;
  const action = site.word('action', fields) ?? site.word('type', fields) ?? 'task';
  const [role, agent] = AGENT_ACTIONS.get(action) ?? ['coder', 'claude'];
  const hints = wordsIn(fields, 'agent_hints');
  const hinted = (...words: string[]): boolean => words.some((word) => hints.includes(word));
  return {
    role: ROLES.find((one) => hinted(one)) ?? role,
    agent: hinted('codex', 'coder') ? 'codex' : hinted('claude', 'researcher', 'reviewer') ? 'claude' : agent,
    prompt: site.word('description', fields) ?? `Execute ${action} task: ${site.word('name', fields) ?? id}`,
  };
}

function readFields({ step: { block } }: Site): Expression | undefined {
  const names = wordsIn(block, 'output_fields');
  for (const name of names.filter((one) => RESERVED.includes(one) || !/^[A-Za-z]\w*$/.test(one)))
    block.errorAtKey(
      'output_fields',
      `"${name}" cannot be an output field: ${RESERVED.includes(name) ? 'the step sets it itself' : 'it is not a plain name'}`,
    );
  return names.length > 0 ? textsOf(names) : undefined;
}

function readQualityCheck(site: Site): Expression | undefined {
  const check = site.step.block.map('quality_check')?.only(QUALITY_CHECK);
  if (!check?.boolean('enabled')) return undefined;
  const threshold = check.parsed('threshold', 'a number from 0 to 1', (text) =>
    +text >= 0 && +text <= 1 ? +text : undefined,
  );
  return mapOf({
    threshold: constant(threshold),
    criteria: literal(wordsIn(check, 'criteria').join('\n')),
    model: constant(site.word('model', check)),
  });
}

function checkTools(site: Site): void {
  const { block, id } = site.step;
  const advice = 'give the agent its tools in its own settings, and remove the key';
  for (const key of ['tools', 'mcp_servers', 'required_tools']) {
    if (namesIn(block, key).every((node) => textOf(node) === 'none' && key === 'tools')) continue;
    block.warnAtKey(key, `Stepwell gives agents no tools, so it cannot honour "${key}"`, advice);
    if (key === 'required_tools')
      site.file.obstacles.push(`step "${id}" has "required_tools", which Stepwell cannot supply: ${advice}`);
  }
}

export const compileAgent: Compile = (site) => {
  const { step, texts, body } = site;
  const { fields, block, dependencies } = step;
  block.only(AGENT);
  checkTools(site);
  const implied = impliedBy(site);
  const hasBlock = fields.has('agent');
  const agent = AGENT.read(block, 'agent_type') ?? (hasBlock ? 'claude' : implied.agent);
  const role = site.word('role') ?? (hasBlock ? 'coder' : implied.role);
  const written = site.word('prompt') === undefined ? fields.node('description') : block.node('prompt');
  const prompt = written ? texts.read(written) : literal(implied.prompt);

  const read = new Set(dependencies.flatMap(({ kind, on }) => (kind === 'read' ? on : [])));
  for (const { on, offset } of dependencies.filter(({ kind }) => hasBlock && kind === 'stated')) {
    if (!read.has(on) && on.type === 'agent')
      block.diagnostics.warn(
        offset,
        `the prompt of "${step.id}" reads nothing of "${on.id}", so its agent does not see that reply`,
      );
  }

  const args = {
    prompt,
    agent: literal(agent),
    role: literal(role),
    model: constant(site.word('model')),
    fields: readFields(site),
    trusted: constant(block.boolean('trusted')),
    token: site.auth({ isOptional: true }),
    qualityCheck: readQualityCheck(site),
  };
  body.add('run', askAgent(site, args));
  const own = mapOf({
    template_name: literal(site.word('template') ?? site.word('assign', fields) ?? ''),
    agent_type: literal(agent),
    role: literal(role),
    managed_agent_id: code('got.id'),
    artifact_path: code('got.path'),
  });
  return { ...REPLY, output_data: apply('map.merge', code('got.data'), own) };
};

export const REPLY: Arguments = { output: code('got.text'), files: code('got.files'), agent_id: code('got.id') };

export const compileHandoff: Compile = (site) => {
  const { step, file, body } = site;
  const { block } = step;
  block.only(HANDOFF);
  const from = file.outline.find(block.node('from_step'));
  if (!from) return {};
  step.dependencies.push({ on: from, offset: block.keyOffset('from_step'), kind: 'implied' });
  const agent = HANDOFF.read(block, 'to_agent_type') ?? 'codex';
  const reason = site.text('reason') ?? literal('Continuing the task');
  const shownReason = body.settle(reason);
  const earlier = (key: string): Expression =>
    apply(GRAPH_FUNCTIONS.handedOver, resultOf(from, step), literal(from.id), literal(key));
  const prompt = joined(
    ...['You take over from another agent. The reason: ', reason],
    ...['\n\nYour task:\n', site.text('task') ?? 'Carry its work on.'],
    ...['\n\nIts last reply:\n', earlier('output')],
    ...['\n\nThe files that it made or changed:\n', apply('text.join', earlier('files'), literal('\n'))],
  );
  body.add('run', askAgent(site, { prompt, agent: literal(agent) }));
  const data = mapOf({
    from_agent_id: earlier('agent_id'),
    from_agent_title: literal(from.id),
    to_agent_title: literal(step.id),
    reason: shownReason,
  });
  const own = code(
    '{to_agent_id: got.id, to_agent_status: "completed", to_agent_output: got.text, to_agent_files: got.files, context_transferred: true}',
  );
  return { ...REPLY, output_data: apply('map.merge', data, own) };
};
