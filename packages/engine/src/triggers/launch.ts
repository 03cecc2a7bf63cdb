import { checkLimit, decode, encode, type Limits, type Value, ValueError, type ValueMap } from '@stepwell/expressions';
import { InputError, type InputMap, type Program } from '@stepwell/language';
import type { Failure } from '@stepwell/machine';
import { admit, type Db, type Delivery, keepRejectedStart, readClock, Writes, write } from '@stepwell/store';
import type { Lineage } from '../admission/lineage.ts';
import { addRun, type Cause, type PreparedRun, prepareRejectedRun, prepareRun } from '../admission/new-run.ts';
import { applyRateLimits } from '../admission/rate-limits.ts';
import type { Engine } from '../engine.ts';
import { messageOf } from '../log.ts';
import { extendChain, type Link } from './chains.ts';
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
  /** The run's variable `trigger`. */
  readonly facts: ValueMap;
  /** Where declared inputs are looked for by name. */
  readonly offered?: Value;
  readonly depth: number;
  readonly lineage?: Lineage;
}

export interface Launch {
  readonly db: Db;
  readonly now: Date;
  start(firing: Firing): Promise<void>;
}

/** Gives `work` a transaction to start runs in. They commit with whatever it does to mark their triggers as dealt with. */
export async function launching<T>(engine: Engine, work: (launch: Launch) => Promise<T>): Promise<T> {
  const deliveries: Delivery[] = [];
  const warnings: string[] = [];
  const result = await engine.db.transaction().execute(async (db) => {
    const now = await readClock(db);
    const slots: string[] = [];
    const start = async (firing: Firing): Promise<void> => {
      const { program, lineage, facts } = firing;
      const link = lineage && (await extendChain(db, engine.limits, program.name, lineage));
      const { draft, inputs } = prepare(engine, firing, link, now);
      const prepared = draft.refusal
        ? draft
        : await applyRateLimits(db, firing.program, draft, { isForced: false }, now);
      const writes = new Writes();
      addRun(writes, prepared);
      await write(db, writes);
      const { run, refusal, slot, task } = prepared;
      if (refusal) {
        // A queue's item is tried again through its queue, never by a replay.
        if (firing.cause.kind !== 'queue')
          await keepRejectedStart(db, run.key, encode(new Map(Object.entries({ trigger: facts, args: inputs }))));
        if (!link?.isKnown)
          warnings.push(`The triggered run ${run.id} of ${run.workflow} is rejected: ${refusal.message}`);
      } else if (slot) slots.push(slot.key);
      else deliveries.push(task);
    };
    const done = await work({ db, now, start });
    if (slots.length > 0) deliveries.push(...(await admit(db, slots, [], undefined)));
    return done;
  });
  for (const warning of warnings) engine.log('warn', warning);
  await engine.broker.add(deliveries);
  return result;
}

/** Never throws: nobody waits for an answer, so the reason is stored as a rejected run, and holds up no other firing. */
function prepare(
  { limits }: Engine,
  firing: Firing,
  link: Link | undefined,
  now: Date,
): { draft: PreparedRun; inputs: ValueMap } {
  const { key, definition, program, cause, facts, depth } = firing;
  const variables = new Map([['trigger', facts]]);
  const request = { key, definition, program, depth, lineage: link?.lineage, trigger: cause, variables };
  let inputs: ValueMap = new Map();
  let refusal = link?.refusal;
  try {
    inputs = inputsOf(firing, limits);
    checkLimit(limits, 'runDepth', depth, 'the chain of triggers and child runs');
    if (!refusal) return { draft: prepareRun({ ...request, inputs }, limits, now), inputs };
  } catch (error) {
    refusal = toFailure(error);
  }
  return { draft: prepareRejectedRun({ ...request, inputs }, refusal, limits, now), inputs };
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

function toFailure(error: unknown): Failure {
  const code = error instanceof ValueError ? error.code : error instanceof InputError ? 'invalid_inputs' : 'internal';
  return { code, message: messageOf(error) };
}
