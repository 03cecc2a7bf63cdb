import { suggest } from '@stepwell/expressions';
import type { Fields } from '../source/fields.ts';

export const STEP_TYPES = [
  'shell',
  'python',
  'compute',
  'conditional',
  'goto',
  'parallel',
  'for_each',
  'human_approval',
  'human_input',
  'output',
  'resolve',
  'tag',
  'deprecate',
  'notify',
  'email',
  'a2a',
  'agent',
  'map_reduce',
  'supervisor',
  'group_chat',
  'handoff',
  'image',
  'manus',
  'kumiho_context',
  'kumiho_bundle_update',
  'kumiho_patch_apply',
] as const;

export type StepType = (typeof STEP_TYPES)[number];

export type BlockKey =
  Exclude<StepType, 'tag' | 'deprecate' | `kumiho_${string}`> | 'tag_step' | 'deprecate_step' | 'kumiho';

/** The key under which a type's settings stand. */
export function blockKeyOf(type: StepType): BlockKey {
  if (type === 'tag' || type === 'deprecate') return `${type}_step`;
  return type.startsWith('kumiho_') ? 'kumiho' : (type as BlockKey);
}

export const BLOCK_KEYS = [...new Set(STEP_TYPES.map(blockKeyOf))];

/** The actions that stand for an agent step, with the role and the agent of each. */
export const AGENT_ACTIONS: ReadonlyMap<string, readonly [role: string, agent: string]> = new Map([
  ['research', ['researcher', 'claude']],
  ['review', ['reviewer', 'claude']],
  ['summarize', ['summarizer', 'claude']],
  ['task', ['coder', 'claude']],
  ['code', ['coder', 'codex']],
  ['test', ['tester', 'codex']],
  ['build', ['builder', 'codex']],
  ['deploy', ['deployer', 'codex']],
]);

const OTHER_ACTIONS: ReadonlyMap<string, StepType> = new Map([
  ['approve', 'human_approval'],
  ['gate', 'conditional'],
]);

/** What `type` can be. */
export const TYPE_WORDS = [...STEP_TYPES, ...OTHER_ACTIONS.keys(), ...AGENT_ACTIONS.keys()];

function typeNamed(word: string): StepType | undefined {
  return (
    STEP_TYPES.find((type) => type === word) ??
    OTHER_ACTIONS.get(word) ??
    (AGENT_ACTIONS.has(word) ? 'agent' : undefined)
  );
}

/** Undefined where the type is at fault. */
export function readType(step: Fields): StepType | undefined {
  const written = step.text('type');
  if (written !== undefined) {
    const hint = suggest(written, STEP_TYPES) ?? `the types are ${STEP_TYPES.join(', ')}`;
    return (
      typeNamed(written) ??
      step.diagnostics.error(step.node('type')?.offset ?? 0, `there is no step type "${written}"`, hint)
    );
  }
  const type = typeNamed(step.text('action') ?? '') ?? 'agent';
  const other = type === 'agent' && !step.has('agent') && STEP_TYPES.find((one) => step.has(blockKeyOf(one)));
  if (!other) return type;
  const message = `a step without a "type" is an agent step, which would ignore "${blockKeyOf(other)}"`;
  return step.errorAtKey(blockKeyOf(other), message, `add "type: ${other}"`);
}
