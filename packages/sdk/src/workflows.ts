// The types that follow from what `stepwell types` has declared. Without declarations, each is as wide as it can be.
import type { Workflows } from './index.ts';
import type { Run, RunSummary } from './types.ts';

type IsDeclared = [keyof Workflows] extends [never] ? false : true;
type Part<Name, Key extends string> = Name extends keyof Workflows
  ? Workflows[Name][Key & keyof Workflows[Name]]
  : never;

export type WorkflowName = IsDeclared extends true ? keyof Workflows & string : string;
export type InputsOf<Name extends WorkflowName> = IsDeclared extends true ? Part<Name, 'inputs'> : object;
export type OutputOf<Name extends WorkflowName> = IsDeclared extends true ? Part<Name, 'output'> : unknown;

type NamesIn<Signals> = Signals extends unknown ? keyof Signals & string : never;
type PayloadIn<Signals, Signal> = Signals extends unknown ? Signals[Signal & keyof Signals] : never;

export type SignalName<Name extends WorkflowName> = IsDeclared extends true ? NamesIn<Part<Name, 'signals'>> : string;
export type PayloadOf<Name extends WorkflowName, Signal extends string> = IsDeclared extends true
  ? PayloadIn<Part<Name, 'signals'>, Signal>
  : unknown;

declare const WORKFLOW: unique symbol;

/** Only the compiler sees the mark. The id is plain text. */
type MarkedId<Name> = string & { readonly [WORKFLOW]: Name };

/** Without declarations no id is one, not even an id of the type `any`. */
export type DeclaredId<Name> = IsDeclared extends true ? MarkedId<Name> : never;

/** An id that tells the compiler its run's workflow. One that you have stored gets that back with `as RunId<'order'>`. */
export type RunId<Name extends WorkflowName> = IsDeclared extends true ? MarkedId<Name> : string;

/** A plain id may be of any workflow. */
export type WorkflowOfId<Id> = Id extends MarkedId<infer Name extends WorkflowName> ? Name : WorkflowName;

export type RunOf<Name extends WorkflowName> = IsDeclared extends true
  ? Omit<Run<OutputOf<Name>>, 'id'> & { readonly id: RunId<Name> }
  : Run;
export type SummaryOf<Name extends WorkflowName> = IsDeclared extends true
  ? Omit<RunSummary, 'id'> & { readonly id: RunId<Name> }
  : RunSummary;

/** An argument can be left out only if what is then sent would be valid. */
type Arguments<Value, Sent, Rest extends unknown[]> = [Sent] extends [Value]
  ? [value?: Value, ...Rest]
  : [value: Value, ...Rest];
type Nothing = Record<never, never>;

export type StartArguments<Name extends WorkflowName, Options> = IsDeclared extends true
  ? Arguments<InputsOf<Name>, Nothing, [options?: Options]>
  : [inputs?: object, options?: Options];

export type SignalArguments<Name extends WorkflowName, Signal extends string, Options> = IsDeclared extends true
  ? Arguments<PayloadOf<Name, Signal>, null, [options?: Options]>
  : [payload?: unknown, options?: Options];

export type WithInputs<Name extends WorkflowName> = IsDeclared extends true
  ? Nothing extends InputsOf<Name>
    ? { readonly inputs?: InputsOf<Name> }
    : { readonly inputs: InputsOf<Name> }
  : { readonly inputs?: object };

/** The inputs are checked whether or not the signal starts a run, so the options are needed if any input is. */
export type SignalOrStartArguments<Name extends WorkflowName, Signal extends string, Options> = IsDeclared extends true
  ? Nothing extends InputsOf<Name>
    ? SignalArguments<Name, Signal, Options & WithInputs<Name>>
    : [payload: PayloadOf<Name, Signal>, options: Options & WithInputs<Name>]
  : [payload?: unknown, options?: Options & WithInputs<Name>];
