export { Client, NotFound, type RunDetails, type Submission, type Updates } from './client.ts';
export type { Asker } from './decide.ts';
export type { ItemView, Totals } from './items.ts';
export { MAX_RECOVERED, RECOVERY_ACTIONS } from './recover.ts';
export type { StepView } from './timeline.ts';
export { hashToken, newToken } from './tokens.ts';
export { type AttemptView, type ErrorView, type LogView, type RunView, runJson, summaryOf } from './views.ts';
export { REASON_KINDS, type Why } from './why.ts';
