export type { CallOptions, Input, OperationName, Output } from './client.ts';
export { type ActionContext, type ActionFiles, defineAction, type StoredRows } from './define-action.ts';
export { RunFailed, StepwellError } from './errors.ts';
export { parseExact, stringifyExact } from './json.ts';
export { Stepwell } from './stepwell.ts';
export type * from './types.ts';
