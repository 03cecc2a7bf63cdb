import { PYTHON_ACTION, SHELL_ACTION } from '@stepwell/language';
import { ANSWER_KEYS, type Answer } from './file/schema.ts';

/** How each kind of action is answered: the keys that say so, and an example. */
export const KINDS = {
  http: { keys: ['status', 'headers', 'body'], example: 'status: 200, body: ""' },
  command: { keys: ['stdout', 'stderr', 'exitCode', 'outputs'], example: 'stdout: ""' },
  agent: { keys: ['reply', 'toolCalls', 'score'], example: 'reply: "Done."' },
  other: { keys: ['result', 'real'], example: 'result: null' },
} satisfies Record<string, { keys: (keyof Answer)[]; example: string }>;

/** Stepwell serves these itself and they touch nothing outside a run, so they need no mock. */
export const HARMLESS =
  /^(sys\.(sleep|sleepUntil|log)|signal\.wait|human\.(approve|input)|workflow\.run|attributes\.set|feed\.parse|file\.text|store\.(get|set|delete))$/;

export function kindOf(action: string): keyof typeof KINDS {
  if (action === SHELL_ACTION || action === PYTHON_ACTION) return 'command';
  if (action === 'agent.run' || action === 'a2a.send') return 'agent';
  return /^http\.(get|head|post|put|patch|delete|request)$/.test(action) ? 'http' : 'other';
}

/** The first key of an answer that this action has no use for. */
export function misfit(answer: Answer, action: string): keyof Answer | undefined {
  const keys: string[] = ['error', 'takes', ...KINDS[kindOf(action)].keys];
  return ANSWER_KEYS.find((key) => answer[key] !== undefined && !keys.includes(key));
}
