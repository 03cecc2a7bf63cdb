import { type Action, builtIn } from '../action.ts';
import { READ_SHAPE } from './read/arguments.ts';
import { WRITE_SHAPE } from './write/arguments.ts';

/** The parsers and writers are loaded on first use. */
export function rowsActions(workspace: string): Record<string, Action> {
  const read = builtIn('Reads a table from a file, and gives its rows', READ_SHAPE, async (args, context) => ({
    kind: 'result',
    value: await (await import('./read/read.ts')).readTable(workspace, args, context),
  }));
  const write = builtIn("Writes rows as a file, or to the worker's disk", WRITE_SHAPE, async (args, context) => ({
    kind: 'result',
    value: await (await import('./write/write.ts')).writeTable(workspace, args, context),
  }));
  return { 'rows.read': { ...read, usesHost: true }, 'rows.write': { ...write, usesHost: true, isOutward: true } };
}
