export { SUBJECTS } from './attention.ts';
export { LINK_TARGETS } from './links.ts';
export { MODULE_STATUSES } from './modules.ts';
export { type OperationList, OperationReader, Operations } from './operations.ts';
export { CHECK_STATUSES } from './preflight.ts';
export type { OperationView } from './view.ts';
