export { type ActionContext, ActionError, type ActionResult, type LogLevel } from './action.ts';
export { Registry } from './registry.ts';
export { MASK, type Masker } from './secrets/masker.ts';
export { Secrets } from './secrets/secrets.ts';
export { withTimeout } from './timeout.ts';
