export type { CallOptions, Input, OperationName, Output } from './client.ts';
export { type ActionContext, type ActionFiles, defineAction, type StoredRows } from './define-action.ts';
export { RunFailed, StepwellError } from './errors.ts';
export { parseExact, stringifyExact } from './json.ts';
export { Stepwell } from './stepwell.ts';
export type * from './types.ts';
export type { InputsOf, OutputOf, PayloadOf, RunId, RunOf, SignalName, WorkflowName } from './workflows.ts';

/** The file that `stepwell types` writes adds each workflow here, as `{inputs, output, signals}`. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface Workflows {}
