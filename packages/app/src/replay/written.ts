// A replay as a caller writes it.
import type { Parsed } from '@stepwell/contract';
import { InputError } from '@stepwell/language';
import { requireRole } from '../access/callers.ts';
import { requireUnlimited, scopeFor } from '../access/scope.ts';
import type { Context } from '../context.ts';
import { compileSource } from '../workflows/catalog.ts';
import type { ReplayRequest } from './request.ts';

export type WrittenReplay = Omit<Parsed<'runs.replayMany'>, 'runs'>;

export function modeOf({ onward, itemsOnly }: { onward?: boolean; itemsOnly?: boolean }): ReplayRequest['mode'] {
  if (onward && itemsOnly) throw new InputError('a replay is either "onward" or "itemsOnly"');
  return onward ? 'onward' : itemsOnly ? 'itemsOnly' : undefined;
}

export function choicesOf(written: WrittenReplay): ReplayRequest {
  const { items, stage, cause, fanOut, rewind, inPlace } = written;
  return { filter: { items, stage, cause, fanOut }, rewind, isInPlace: inPlace, mode: modeOf(written) };
}

export async function toRequest(context: Context, written: WrittenReplay): Promise<ReplayRequest> {
  const [{ caller, scope }, { source, file }] = [context, written];
  if (source === undefined) return { ...choicesOf(written), scope };
  requireRole(caller, 'admin', 'Giving workflow text');
  if (!caller.isCommand) requireUnlimited(scopeFor(caller, 'admin'), 'Giving workflow text');
  return { ...choicesOf(written), scope, definition: await compileSource(context, source, file) };
}
