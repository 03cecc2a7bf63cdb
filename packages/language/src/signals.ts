import { type Limits, shorten, type Value, ValueError, withSuggestion } from '@stepwell/expressions';
import { InputError } from './inputs.ts';
import type { Program } from './program.ts';
import { conform, describeFault } from './schemas/conform.ts';
import { isPrintable } from './source/fields.ts';

const MAX_NAME_LENGTH = 200;

export const SIGNAL_NAME = `1 to ${MAX_NAME_LENGTH} printable characters`;

export function isSignalName(name: string): boolean {
  return name !== '' && name.length <= MAX_NAME_LENGTH && isPrintable(name);
}

/** Says why the workflow takes no signal of this name, if that is so. */
export function faultOfSignalName({ name: workflow, signals }: Program, name: string): string | undefined {
  const names = signals?.map((signal) => signal.name);
  if (!names || names.includes(name)) return undefined;
  const lack = `${workflow} has no signal "${name}"`;
  const suggested = withSuggestion(lack, name, names);
  return suggested === lack ? `${lack}; it takes ${shorten(names.join(', '), 500) || 'none'}` : suggested;
}

/** Gives the payload with its defaults. Throws an InputError, with a line for each fault, unless the workflow takes it. */
export function conformSignal(program: Program, name: string, payload: Value, limits: Limits): Value {
  const fault = faultOfSignalName(program, name);
  if (fault) throw new InputError(fault);
  const schema = program.signals?.find((signal) => signal.name === name) ?? {};
  try {
    const { value, faults } = conform(schema, payload, { limits });
    if (faults.length === 0) return value;
    throw new InputError(faults.map((one) => describeFault(`the payload of "${name}"`, one)).join('\n'));
  } catch (error) {
    throw error instanceof ValueError ? new InputError(error.message) : error;
  }
}
