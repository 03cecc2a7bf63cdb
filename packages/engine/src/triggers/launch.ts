import { decode, type Limits, type Value, ValueError, type ValueMap } from '@stepwell/expressions';
import { checkInputs, InputError, type InputMap, type Program } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';
import { type Db, readClock } from '@stepwell/store';
import { Admission } from '../admission/admission.ts';
import type { Lineage } from '../admission/lineage.ts';
import type { Cause } from '../admission/new-run.ts';
import type { Engine } from '../engine.ts';
import { extendChain } from './chains.ts';
import { mapInputs } from './inputs.ts';

/** One run that a trigger asks for. */
export interface Firing {
  readonly key?: string;
  readonly definition: string;
  readonly program: Program;
  readonly inputMap: InputMap;
  /** Of an entry in `events.json`. */
  readonly inputJson?: string;
  readonly cause: Cause;
  /** The digest of a tick's schedule. */
  readonly schedule?: string;
  /** The run's variable `trigger`. */
  readonly facts: ValueMap;
  /** Where declared inputs are looked for by name. */
  readonly offered?: Value;
  /** Those that a webhook's delivery has given already, and its ref. */
  readonly inputs?: ValueMap;
  readonly ref?: string;
  /** Why the run is to be stored as rejected. */
  readonly refusal?: Failure;
  readonly depth: number;
  readonly lineage?: Lineage;
  /** The caller of a backfill, or of a webhook. */
  readonly startedBy?: string;
}

export interface Launch {
  readonly db: Db;
  readonly now: Date;
  start(firing: Firing): Promise<void>;
}

/** Gives `work` a transaction to start runs in. They commit with whatever it does to mark their triggers as dealt with. */
export async function launching<T>(engine: Engine, work: (launch: Launch) => Promise<T>): Promise<T> {
  const { limits } = engine;
  const warnings: string[] = [];
  const { result, deliveries } = await engine.db.transaction().execute(async (db) => {
    const now = await readClock(db);
    const admission = new Admission(engine, now);
    const start = async (firing: Firing): Promise<void> => {
      const { key, definition, program, cause, facts, depth, lineage, startedBy, ref } = firing;
      const link = lineage && (await extendChain(db, limits, program.name, lineage));
      const variables = new Map([['trigger', facts]]);
      const request = {
        key,
        definition,
        program,
        depth,
        lineage: link?.lineage,
        startedBy,
        ref,
        trigger: cause,
        schedule: firing.schedule,
        variables,
      };
      const readInputs = (): ValueMap => firing.inputs ?? inputsOf(firing, limits);
      const { run, refusal } = await admission.addOrReject(db, request, readInputs, link?.refusal ?? firing.refusal);
      if (refusal && !link?.isKnown)
        warnings.push(`The triggered run ${run.id} of ${run.workflow} is rejected: ${refusal.message}`);
    };
    return { result: await work({ db, now, start }), deliveries: await admission.finish(db) };
  });
  for (const warning of warnings) engine.log('warn', warning);
  await engine.broker.add(deliveries);
  return result;
}

export function hasSoundInputs(firing: Firing, limits: Limits): boolean {
  try {
    checkInputs(firing.program, inputsOf(firing, limits), limits);
    return true;
  } catch (error) {
    if (error instanceof InputError || error instanceof ValueError) return false;
    throw error;
  }
}

/** A script declares no inputs, and takes all that is offered. So does an alert that declares none. */
function inputsOf({ program, inputMap, inputJson, cause, facts, offered }: Firing, limits: Limits): ValueMap {
  const all: ValueMap = new Map([
    ...(offered instanceof Map ? offered : []),
    ...(decode(inputJson ?? '{}') as ValueMap),
  ]);
  const takesAll = (cause.kind === 'run' || inputJson) && program.inputs.length === 0 && inputMap.length === 0;
  return takesAll ? all : mapInputs(program, inputMap, facts, all, limits);
}
