export { type ActionContext, ActionError, type ActionResult, type LogLevel } from './action.ts';
export { Registry } from './registry.ts';
export { withTimeout } from './timeout.ts';
