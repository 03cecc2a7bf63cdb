// A replay is offered only where its plan says that it would be taken.
import type { ReplayPlan } from '@stepwell/contract';
import type { Client } from '@stepwell/sdk/client';
import { planReplay, type ReplayInput } from '../connection/calls.ts';
import { commandFor } from '../output/command-line.ts';

/** Gives nothing where the replay would be refused. Nor does another failure to plan hide how the command went. */
export function tryPlan(client: Client, input: ReplayInput): Promise<ReplayPlan | undefined> {
  return planReplay(client, input).catch(() => undefined);
}

/** The line that offers a plain replay with this plan, or the dry run of an onward one where it needs a choice. */
export function offerReplay(id: string, plan: ReplayPlan | undefined, purpose: string): string[] {
  if (!plan) return [];
  return plan.obstacle
    ? [`To see what a replay would run: ${commandFor('replay', id, '--onward', '--dry-run')}`]
    : [`${purpose}: ${commandFor('replay', id)}`];
}

export function offerFork(fork: string): string {
  return `To see the fork that has taken it over: ${commandFor('show', fork)}`;
}
