import { walk } from '@stepwell/expressions';
import type { File } from './flow/context.ts';
import type { Program } from './program.ts';
import { type Fields, isPrintable } from './source/fields.ts';

export const MAX_PRIORITY = 1000;
const MAX_NAME_LENGTH = 128;
const MAX_CONCURRENCY = 1_000_000;

export const HEADER_KEYS = ['name', 'timeout-minutes', 'concurrency', 'priority'];

type Header = Pick<Program, 'name' | 'priority' | 'timeoutMs' | 'concurrency'>;

/** The keys that every style of file shares. */
export function readHeader(file: File, root: Fields, defaultName: string): Header {
  const name = root.text('name') ?? defaultName;
  if (name.length > MAX_NAME_LENGTH || !isPrintable(name)) {
    file.diagnostics.error(
      root.keyOffset('name'),
      `a workflow's name has at most ${MAX_NAME_LENGTH} printable characters`,
    );
  }
  return {
    name,
    priority: root.integer('priority', -MAX_PRIORITY, MAX_PRIORITY) ?? 0,
    timeoutMs: root.minutesAsMs('timeout-minutes'),
    concurrency: readConcurrency(file, root),
  };
}

function readConcurrency({ expressions, diagnostics }: File, root: Fields): Program['concurrency'] {
  if (root.node('concurrency')?.kind === 'scalar')
    return { limit: root.integer('concurrency', 1, MAX_CONCURRENCY) ?? 1 };
  const fields = root.map('concurrency')?.only(['limit', 'key']).require('limit');
  if (!fields) return undefined;
  const limit = fields.integer('limit', 1, MAX_CONCURRENCY) ?? 1;
  if (!fields.has('key')) return { limit };

  const key = expressions.read(fields.node('key'));
  walk(key, (part) => {
    if (part.kind !== 'variable' || part.name === 'args') return;
    const offset = expressions.variableOffsets.get(part) ?? fields.offset;
    diagnostics.error(offset, `"key" is read before the run starts, so it can read only args, not "${part.name}"`);
  });
  return { limit, key };
}
