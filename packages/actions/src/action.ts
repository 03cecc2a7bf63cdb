import { type Limits, type Value, type ValueMap, withSuggestion } from '@stepwell/expressions';
import type { AgentTool, Parameter, Program, Signature } from '@stepwell/language';
import type { Schema } from '@stepwell/sdk/define-action';
import type { z } from 'zod';
import { invalidArguments } from './errors.ts';
import type { FileStore } from './files/store.ts';
import { toJsonSchema } from './json-schema.ts';
import { meaningOf } from './schemas.ts';
import type { Secrets } from './secrets/secrets.ts';
import type { TableEffect } from './table-effects.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
/** A `note` is one of the run's diagnostics. */
export type LogLevel = (typeof LOG_LEVELS)[number] | 'note';

/** Keeps how far a call has got, for its later attempts. */
export interface ProgressStore {
  read(): Promise<string | undefined>;
  /** Rejects where the attempt has lost its step. Without JSON, it only shows that the attempt is alive. */
  write(json?: string): Promise<void>;
}

/** A step's `tools`, and where their descriptions and parameters are found if the file gives none. */
export interface Toolbox {
  readonly tools: readonly AgentTool[];
  findAction(name: string): Promise<Action>;
  /** The one that a child would run. */
  findWorkflow(name: string): Promise<Program | undefined>;
}

/** What an action knows of the attempt that it serves. */
export interface ActionContext {
  /** Aborted on a timeout, a cancel, a lost claim and a shutdown that cannot wait. */
  readonly signal: AbortSignal;
  /** The same for every attempt at one step, after a retry or a crash alike. */
  readonly idempotencyKey: string;
  /** Counts from 1. */
  readonly attempt: number;
  readonly run: { readonly id: string; readonly workflow: string };
  /** The Program's own, for entities. */
  readonly defaultSpace?: string;
  /** Names this attempt in Stepwell's tables, for what it holds there until it ends. */
  readonly claim: { readonly run: string; readonly id: number; readonly claim: string };
  /** The W3C trace context of this attempt, where the worker exports traces. */
  readonly traceparent?: string;
  /** The step's own `timeout`. */
  readonly timeoutMs?: number;
  readonly limits: Limits;
  readonly files: FileStore;
  readonly progress: ProgressStore;
  readonly toolbox?: Toolbox;
  /** Whatever the action logs, gives or throws is masked with these. */
  readonly secrets: Secrets;
  /** The step's own work has ended in time: tidying up after it cannot time it out. */
  stopClock(): void;
  log(message: string, level?: LogLevel): void;
}

/** A result, a wait that the action hands to Postgres so that it holds no worker, or an effect on Stepwell's tables. */
export type ActionResult =
  | { readonly kind: 'result'; readonly value: Value }
  | { readonly kind: 'sleep'; readonly forMs: number }
  | { readonly kind: 'sleepUntil'; readonly time: number }
  /** `text` is the signal's name, or the message for the person. */
  | {
      readonly kind: 'signal' | 'approval';
      readonly text: string;
      readonly timeoutMs?: number;
      readonly deciders?: { readonly approvers: readonly string[] | null; readonly allowSelf: boolean };
    }
  /** The checkpoint performs it, so that it happens exactly once, and gives the step its result. */
  | { readonly kind: 'effect'; readonly effect: TableEffect }
  | { readonly kind: 'child'; readonly workflow: string; readonly inputs: ValueMap };

/** What the manual says of an action. `wanted` completes "must be …". */
interface About {
  readonly does: string;
  readonly args: readonly { readonly name: string; readonly wanted?: string; readonly means?: string }[];
}

export interface Action extends Signature {
  readonly about?: About;
  /** The arguments that only sign in to a server, so that a secret in them cannot come back in the result. */
  readonly signsInWith?: readonly string[];
  /** It sends its arguments to a place that is no HTTP origin. */
  readonly isOutward?: true;
  /** Throws what `run` would for arguments that are not valid, and does nothing else. */
  checkArguments?(args: ValueMap): void;
  /** Those of a user's action that has schemas. Each says what is wrong with a value, if anything is. */
  readonly checks?: Readonly<Record<'args' | 'result', (value: Value) => Promise<string | undefined>>>;
  /** The schema of a user's action for its arguments. */
  readonly argsSchema?: Schema<unknown>;
  run(args: ValueMap, context: ActionContext): Promise<ActionResult>;
}

/** Each schema's description completes "must be …". */
export type Shape = Readonly<Record<string, z.ZodType>>;
export type ArgumentsOf<S extends Shape> = { [Name in keyof S]: z.output<S[Name]> };

/** An action whose arguments are checked by one schema: when a file is loaded, as far as they are known, and in full when it runs. */
export function builtIn<S extends Shape>(
  does: string,
  shape: S,
  run: (args: ArgumentsOf<S>, context: ActionContext, given: ValueMap) => ActionResult | Promise<ActionResult>,
  { waits = false } = {},
): Action {
  const parameters = new Map(Object.entries(shape).map(([name, schema]) => [name, toParameter(schema)]));
  const described = Object.entries(shape).map(([name, one]) => ({
    name,
    wanted: one.description,
    means: meaningOf(one),
  }));
  const parse = (args: ValueMap): ArgumentsOf<S> => {
    for (const name of args.keys()) {
      if (parameters.has(name) || name.startsWith('x-')) continue;
      throw invalidArguments(withSuggestion(`there is no argument "${name}"`, name, parameters.keys()));
    }
    const parsed = Object.entries(shape).map(([name, schema]) => {
      const { success, data } = schema.safeParse(args.get(name) ?? undefined);
      if (!success) throw invalidArguments(`"${name}" must be ${schema.description}`);
      return [name, data];
    });
    return Object.fromEntries(parsed);
  };
  return {
    about: { does, args: described },
    parameters,
    waits,
    checkArguments: parse,
    run: async (args, context) => run(parse(args), context, args),
  };
}

/** The action, with more said about some of its arguments for when a file is loaded. */
export function atLoad(action: Action, more: Readonly<Record<string, Partial<Parameter>>>): Action {
  const parameters = Array.from(action.parameters ?? [], ([name, one]) => [name, { ...one, ...more[name] }] as const);
  return { ...action, parameters: new Map(parameters) };
}

/** A null argument counts as one that was left out. */
function toParameter(schema: z.ZodType): Parameter {
  const check = (value: Value): string | undefined =>
    schema.safeParse(value ?? undefined).success ? undefined : `must be ${schema.description}`;
  return {
    required: check(null) !== undefined,
    description: [meaningOf(schema), `Takes ${schema.description}`].filter(Boolean).join('. '),
    check,
    toSchema: () => toJsonSchema(schema),
  };
}
