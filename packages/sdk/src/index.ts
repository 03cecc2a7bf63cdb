export { Stepwell } from './client.ts';
export { type ActionContext, type ActionFiles, defineAction } from './define-action.ts';
export { RunFailed, StepwellError } from './errors.ts';
export { parseExact, stringifyExact } from './json.ts';
export type * from './types.ts';
