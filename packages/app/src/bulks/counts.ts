// A kept count binds the bulk action that confirms it to what was counted.
import { randomBytes } from 'node:crypto';
import type { BulkBegun } from '@stepwell/contract';
import { toDefinitionRow } from '@stepwell/engine';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import type { Context } from '../context.ts';
import { sha256 } from '../decisions/decide.ts';
import type { Proposal } from './begin.ts';

type Found = Omit<BulkBegun, 'bulk'>;

/** The fields that decide what is counted. The others, such as a rate or a reason, are free until the confirm. */
const CHOOSING = ['filter', 'from', 'workflow', 'since', 'until', 'zone', 'again'];

const subjectOf = ({ asker }: Context, { action, request }: Proposal): string =>
  sha256(JSON.stringify([asker.actor, action, ...CHOOSING.map((field) => Reflect.get(request, field) || null)]));

export async function keepCount(context: Context, proposal: Proposal, found: Found, now: Date): Promise<Found> {
  const { runs, targets = [] } = proposal;
  const id = randomBytes(8).toString('hex');
  const definitions = targets.map((target) => toDefinitionRow(target).hash);
  const count = { id, subject: subjectOf(context, proposal), definitions, counted_at: now };
  const kept = await store.addCount(context.engine.db, count, runs);
  // More may have come to match since the first look, and the caller must be told the number that is kept.
  return { ...found, count: runs ? kept : found.count, counted: id };
}

/** Gives the time of the count, unless that no longer stands for this proposal. */
export async function checkCount(context: Context, proposal: Proposal, id: string): Promise<Date> {
  const count = await store.findCount(context.engine.db, id);
  if (!count) throw new Refusal(`There is no count "${id}": one is kept for an hour. Count again.`);
  if (count.subject !== subjectOf(context, proposal))
    throw new Refusal('That count was of something else, or by someone else. Count again.');
  const changed = proposal.targets?.find((target) => !count.definitions.includes(toDefinitionRow(target).hash));
  if (changed) throw new Refusal(`The file of ${changed.program.name} has changed since that count. Count again.`);
  return count.counted_at;
}
