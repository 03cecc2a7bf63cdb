import { ANY, type LedgerSchema, readLedgerSchema } from '@stepwell/workspace';
import type { Installation } from '../context.ts';
import { TrackingError } from './basics.ts';

export interface Place {
  readonly stage: string;
  readonly state: string;
}

/** Why the schema forbids a move, or a creation where there is no `from`. Undefined where it allows it. */
export function faultOfMove(schema: LedgerSchema, from: Place | undefined, to: Place): string | undefined {
  const { stages, states, transitions } = schema;
  if (stages.length > 0 && !stages.includes(to.stage)) return `has no stage "${to.stage}"`;
  if (states.length > 0 && !states.includes(to.state)) return `has no state "${to.state}"`;
  if (!from || transitions.length === 0 || (from.stage === to.stage && from.state === to.state)) return undefined;
  const fits = (rule: string, value: string): boolean => rule === ANY || rule === value;
  const isAllowed = transitions.some(
    ({ fromStage, fromState, toStage, toState }) =>
      fits(fromStage, from.stage) && fits(fromState, from.state) && fits(toStage, to.stage) && fits(toState, to.state),
  );
  return isAllowed ? undefined : `has no transition from ${from.stage}/${from.state} to ${to.stage}/${to.state}`;
}

export type Check = (from: Place | undefined, to: Place & { readonly workflow: string }) => void;

/** For one call, in which it reads each workflow's schema once. */
export function rulesOf({ workspace }: Installation): Check {
  const files = new Map<string, ReturnType<typeof readLedgerSchema>>();
  return (from, to) => {
    if (!files.has(to.workflow)) files.set(to.workflow, readLedgerSchema(workspace.settings, to.workflow));
    const found = files.get(to.workflow);
    if (!found) return;
    const fault = found.value
      ? faultOfMove(found.value, from, to)
      : `is broken, so the items of "${to.workflow}" cannot change:\n${found.report}`;
    if (fault) throw new TrackingError('InvalidTransition', `${found.file} ${fault}`);
  };
}
