import type { Expression } from '@stepwell/expressions';
import type { Triggers } from './header/triggers.ts';
import type { Named, Property, Schema } from './schemas/schema.ts';
import type { Position } from './source/position.ts';

/**
 * A compiled workflow. It is plain JSON and is stored with its runs, so a run never depends on a later compiler.
 * Steps refer to each other by path, which stays the same when a file is edited around them.
 */
export interface Program extends Triggers {
  readonly name: string;
  readonly description?: string;
  /** Where its entities go unless a step names a space. */
  readonly defaultSpace?: string;
  /** Stepwell has written it, to run one script. */
  readonly isScript?: true;
  /** Empty where the file declares none; any input is then accepted. */
  readonly inputs: readonly Input[];
  /** Inputs are taken as they come: undeclared ones too, and of any type. */
  readonly hasLooseInputs?: true;
  readonly output?: Schema;
  /** With the schemas of their payloads. Absent where the file declares none; any signal is then accepted. */
  readonly signals?: readonly Named[];
  /** Why no run of it can start. */
  readonly obstacles?: readonly string[];
  readonly priority: number;
  readonly timeoutMs?: number;
  /** Counts from when a run is submitted. */
  readonly deadlineMs?: number;
  readonly attributes?: readonly (readonly [name: string, value: Expression])[];
  readonly concurrency?: { readonly limit: number; readonly key?: Expression };
  /** The label that a worker needs to run a call, unless the call has its own. */
  readonly label?: string;
  /** The file asks for its runs to stay on one build. */
  readonly pinsBuild?: true;
  /** That build, which is set when the file is published or started. A file and its code thus change together. */
  readonly build?: string;
  readonly secrets: readonly Secret[];
  /** Inputs that are masked like secrets, though they are stored with the run. */
  readonly maskedInputs?: readonly string[];
  /** Patterns, one of which a run's ref must match. */
  readonly refs?: readonly string[];
  readonly cooldown?: { readonly afterMs: number; readonly on: 'success' | 'any' };
  /** The bucket gains one token in each `tokenMs`. */
  readonly bucket?: { readonly capacity: number; readonly tokenMs: number };
  readonly isForceAllowed: boolean;
  readonly isReplayAllowed: boolean;
  /** A replay carries mended items on through later effects without being asked to. */
  readonly replaysOnward?: true;
  /** Variables of the run that are set at one place, which runs at most once. */
  readonly constants?: readonly string[];
  /** How many of the workflow's ended runs keep their logs. Default: all. */
  readonly logRetention?: number;
  readonly first: Path | null;
  readonly steps: readonly Step[];
}

/** The names from the top of the file down to a step, joined by `/`. */
export type Path = string;

export interface Input extends Property {
  /** Of a number's value, or of a text's length in bytes. One that a double would round is its digits. */
  readonly min?: number | string;
  readonly max?: number | string;
  readonly takesNumericText?: true;
}

/** An environment variable of the worker, or a token that it fetches. The value is masked there. */
export interface Secret {
  readonly name: string;
  readonly required: boolean;
  /** The ids of the only shell steps that see it. */
  readonly scope?: readonly string[];
  /** `clientSecret` is the name of a variable. The others are text, which may hold references to variables. */
  readonly oauth2?: {
    readonly tokenUrl: string;
    readonly clientId: string;
    readonly clientSecret: string;
    readonly scope?: string;
    readonly audience?: string;
  };
}

// The variables that a call's deferred arguments read. No expression can spell these names.
export const operandName = (index: number): string => `operand ${index}`;
export const secretName = (name: string): string => `secrets.${name}`;
export const WORKER_ENV = 'the environment';

export const ATTRIBUTES = {
  most: 32,
  name: /^[A-Za-z][\w.-]{0,63}$/,
  names: 'a letter and up to 63 more letters, digits, "_", "." and "-"',
};

/** Gives its argument `value`. No `call` can name it. */
export const EVALUATE_ACTION = 'evaluate';
export const CHILD_ACTION = 'workflow.run';
export const SIGNAL_ACTION = 'signal.wait';
export const APPROVE_ACTION = 'human.approve';
export const AGENT_ACTION = 'agent.run';

export interface RetryPolicy {
  /** The first try counts. */
  readonly attempts: number;
  readonly delayMs: number;
  readonly maxDelayMs: number;
  readonly backoff: 'fixed' | 'linear' | 'exponential';
  /** Reads the failure as `error`. */
  readonly when?: Expression;
}

/** `timeoutMs` holds for each attempt. */
export interface Policy {
  readonly retry?: RetryPolicy;
  readonly timeoutMs?: number;
  /** Attempts with one key start this far apart, fleet-wide. */
  readonly throttle?: { readonly key: Expression; readonly intervalMs: number };
}

export interface Guard extends Policy {
  /** Held through all attempts. `timeoutMs` is for getting it. */
  readonly lock?: { readonly key: Expression; readonly limit: number; readonly timeoutMs?: number };
}

export type Jump = { readonly kind: 'step'; readonly path: Path } | { readonly kind: 'end' | 'break' | 'continue' };

export interface Assignment {
  /** Absent where the value is computed only for its in-place changes. */
  readonly target?: string;
  readonly value: Expression;
  /** Where the target holds text, joining these to its end gives `value`. */
  readonly suffix?: readonly Expression[];
}

/** How a loop or a fan-out names each element. */
export interface Iteration {
  readonly list: Expression;
  readonly as: string;
  readonly index?: string;
}

/**
 * Makes a call an item's part in a call that many items share. The item's `args` are then `of`, its element of the batch,
 * and `with`, the outer values that the shared call reads.
 */
export interface Batch {
  /** The step that makes the shared call. No branch enters it. */
  readonly call: Path;
  /** The list of the elements, for that step's `args` and for `take`. */
  readonly as: string;
  readonly size: number;
  readonly withinMs: number;
  /** Which failures halve a batch: those that the action calls permanent, or any that it reports. */
  readonly splitsOn?: 'refusal' | 'failure';
  /** An item's part of the result. It reads the whole as the call's `result`, and the item's position as `index`. */
  readonly take?: Expression;
  readonly index?: string;
}

/** How the worker reads the response of a call that fetches one of many pages. Without `cursor` or `link`, they are counted. */
export interface Paging {
  readonly rows: Expression;
  readonly cursor?: Expression;
  readonly link?: Expression;
  readonly more?: Expression;
}

/** The argument of such a call that holds its page's `place`, and the `variables` that those expressions read. */
export const PAGES_ARGUMENT = 'pages';

/** What a model may call. The steps that run it are beside the model's call. */
export interface AgentTool {
  readonly name: string;
  /** The step that calls it. */
  readonly path: Path;
  readonly target: { readonly action: string } | { readonly workflow: string };
  /** Where these two are absent, the target's own are used. */
  readonly description?: string;
  readonly parameters?: readonly Input[];
  /** The target's arguments that the file gives, and that the model therefore cannot. */
  readonly fixed: readonly string[];
}

/**
 * The argument of a model's call that says where its conversation stands: `past` has a file for each earlier turn, and
 * `answers` has `{id, result}` or `{id, error}` for each tool that the last one called.
 */
export const TURN_ARGUMENT = 'x-turn';

/** How many of a fan-out's items may die. */
export type Tolerance = { readonly count: number } | { readonly percent: number };

/** A dependency graph over the branches of a fork, which its nodes name by index. */
export interface Plan {
  readonly nodes: readonly PlanNode[];
  /** Which nodes must complete. With `halt` all must, and none starts after a failure. */
  readonly join: 'halt' | 'all' | 'any' | 'majority';
  /** The maps that get each node's result, under its id and the suffix. The first has no suffix. */
  readonly into: readonly { readonly variable: string; readonly suffix?: Expression }[];
}

export interface PlanNode {
  readonly id: string;
  /** The ids of the steps that it contains. */
  readonly inside: readonly string[];
  /** It starts once these have ended. */
  readonly after: readonly number[];
  /** Those of `after` that it follows from, so that a branch which is not taken takes it along. */
  readonly parents: readonly number[];
  /** It is skipped if none of the steps with these ids has completed, or one was skipped for a failure. */
  readonly needs: readonly string[];
  /** It is skipped if one of these has failed. */
  readonly requires: readonly string[];
  /** The fields of its result, computed in its branch when that completes. */
  readonly result: Expression;
  /** It chooses one of these, or none, by giving its position as its result's ROUTE. Null ends the graph. */
  readonly targets?: readonly (number | null)[];
  /** These run again, and then this node, if its result's ROUTE is true. */
  readonly repeats?: readonly number[];
}

/** A key of a node's result. Expressions cannot read one that starts with `_`. */
export const ROUTE = '_route';

export type Instruction =
  | { readonly kind: 'nothing' }
  | { readonly kind: 'assign'; readonly assignments: readonly Assignment[] }
  | { readonly kind: 'return'; readonly value: Expression }
  | { readonly kind: 'raise'; readonly value: Expression }
  /** Cancels the run. A replay goes on after this step. */
  | { readonly kind: 'cancel' }
  | { readonly kind: 'block'; readonly first: Path | null }
  | { readonly kind: 'switch'; readonly cases: readonly { readonly condition: Expression; readonly body: Path }[] }
  | { readonly kind: 'loop'; readonly over: Iteration; readonly first: Path | null }
  | {
      readonly kind: 'call';
      readonly action: string;
      readonly args: Expression;
      readonly result?: string;
      /** Retries here repeat one task, with the same arguments and idempotency key. */
      readonly policy: Policy;
      readonly atMostOnce: boolean;
      /** An attempt times out once it has reported no progress for this long. */
      readonly silenceMs?: number;
      /**
       * Present where `args` reads a secret or the environment. The checkpoint then stores these, and the worker computes `args` from them.
       */
      readonly operands?: readonly Expression[];
      readonly label?: string;
      /** The call works with a host's files, so it stays where the last such call of its branch ran. */
      readonly usesHost?: true;
      /** Codes of failures that the run goes on after, with a null result. */
      readonly forgives?: readonly string[];
      /** Codes of failures whose error stands as the result. */
      readonly accepts?: readonly string[];
      /** Added to the message of a failure with this code, when the call raises it. */
      readonly advice?: { readonly code: string; readonly text: string };
      /** Unless the condition holds, the call is not made, and fails with the message. */
      readonly requires?: { readonly condition: Expression; readonly message: string };
      readonly batch?: Batch;
      readonly pages?: Paging;
      readonly tools?: readonly AgentTool[];
    }
  | {
      readonly kind: 'fork';
      /** With `over`, one body that runs for each element; without it, one body for each branch. */
      readonly bodies: readonly (Path | null)[];
      readonly over?: Iteration & { readonly key?: Expression; readonly skipDuplicates: boolean };
      readonly shared: readonly string[];
      /** The variables that its branches read. */
      readonly reads: readonly string[];
      readonly limit: Expression;
      readonly onError: 'stop' | 'continue' | 'ignore';
      /** With `ignore`: the fork stops and fails once more items than this are dead. */
      readonly tolerate?: Tolerance;
      /** Its branches start when their dependencies have ended, and the plan says what a failure means. */
      readonly plan?: Plan;
      readonly result?: string;
      /** What a branch puts in `result`. Without it, that is the result of the branch's last call or inner fork. */
      readonly yield?: Expression;
    }
  | {
      readonly kind: 'try';
      readonly body: Path;
      /** With `when`, it catches only some failures. That reads one as `error`, with its `path` and `isInDoubt`. */
      readonly except?: { readonly as?: string; readonly body: Path; readonly when?: Expression };
      readonly finally?: Path;
    };

interface Placement extends Position {
  readonly path: Path;
  readonly name: string;
  /** The step that contains this one. */
  readonly parent: Path | null;
  /** The step written after this one in the same list. */
  readonly following: Path | null;
  readonly next?: Jump;
  /** What to call its kind where a run is shown, if not its own. A step with empty text is not shown. */
  readonly does?: string;
  /** Its stage in the ledger, where that is not its name. */
  readonly stage?: string;
  /** Retries here run the whole step again, with all that it contains. */
  readonly guard?: Guard;
}

export type Step = Placement & Instruction;
export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

/** The paths of the steps that call this action. */
export function callsOf({ steps }: Pick<Program, 'steps'>, action: string): Path[] {
  return steps.flatMap((step) => (step.kind === 'call' && step.action === action ? step.path : []));
}

/** The names of the inputs that `program` adds, or describes by another schema. Their descriptions do not count. */
export function changedInputs(original: Program, program: Program): string[] {
  const textOf = (input: Input): string =>
    JSON.stringify(input, (key, value) => (key === 'description' ? undefined : value));
  const before = new Set(original.inputs.map(textOf));
  return program.inputs.filter((input) => !before.has(textOf(input))).map(({ name }) => name);
}
