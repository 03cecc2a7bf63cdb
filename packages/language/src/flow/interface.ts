// What a flow file declares to its callers: its inputs, its output and its signals.
import { suggest } from '@stepwell/expressions';
import type { Header } from '../header/header.ts';
import type { Input, Program } from '../program.ts';
import { describeFault } from '../schemas/conform.ts';
import { fieldsOfSchema, readProperty, readSchema } from '../schemas/read.ts';
import type { Named, Schema } from '../schemas/schema.ts';
import { faultsOfWritten } from '../schemas/written.ts';
import { isSignalName, SIGNAL_NAME } from '../signals.ts';
import type { Diagnostics } from '../source/diagnostics.ts';
import type { Fields } from '../source/fields.ts';
import { isEmpty, type Node, textOf } from '../source/tree.ts';

export type Declared = Pick<Program, 'output' | 'signals'>;

export function readArgs(args: Fields | undefined): Input[] {
  if (!args) return [];
  if (args.has('properties') && textOf(args.node('type')) === 'object') {
    const hint = 'write what is under "properties" directly here, with "required: true" on each that is needed';
    args.errorAtKey('type', `${args.what} has a schema for each name, and is not one itself`, hint);
    return [];
  }
  return Array.from(args.entries, ([name, { node }]) =>
    readProperty(fieldsOfSchema(args.diagnostics, node, `the argument "${name}"`), name),
  );
}

export function readDeclared(root: Fields, { name, webhooks = [] }: Header): Declared {
  const { diagnostics } = root;
  const [output, entries] = [root.node('output'), root.map('signals')?.entries];
  const signals =
    entries &&
    Array.from(entries, ([signal, { keyOffset, node }]) => {
      if (!isSignalName(signal)) diagnostics.error(keyOffset, `a signal's name is ${SIGNAL_NAME}`);
      return { name: signal, ...readSchema(fieldsOfSchema(diagnostics, node, `the signal "${signal}"`), signal) };
    });
  for (const { signal } of webhooks) {
    const [sent, more] = signal?.name ?? [];
    const { names = [name], patterns = [] } = signal?.workflows ?? {};
    const isOwn = patterns.length === 0 && names.every((one) => one === name);
    if (isOwn && typeof sent === 'string' && !more)
      checkSignalName(diagnostics, root.keyOffset('triggers'), signals, sent);
  }
  if (!output || isEmpty(output)) return { signals };
  return { output: readSchema(fieldsOfSchema(diagnostics, output, '"output"'), 'output'), signals };
}

export function checkSignalName(
  diagnostics: Diagnostics,
  offset: number,
  signals: readonly Named[] | undefined,
  name: string,
): void {
  const names = signals?.map((signal) => signal.name);
  if (!names || names.includes(name)) return;
  diagnostics.error(offset, `"signals" does not declare "${name}"`, suggest(name, names) ?? 'add it there');
}

export function checkReturned(diagnostics: Diagnostics, output: Schema | undefined, node: Node | undefined): void {
  for (const fault of output && node ? faultsOfWritten(output, node) : [])
    diagnostics.error(fault.offset, describeFault('the output', fault));
}
