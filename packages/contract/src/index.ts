export { ERRORS, type ErrorCode } from './errors.ts';
export { byFamily, parentsFirst } from './families.ts';
export * as fields from './fields.ts';
export type { Operation } from './operation.ts';
export { type Name, OPERATIONS } from './operations/index.ts';
export type { Answer, Parsed } from './signatures.ts';
export type * from './views/index.ts';
export * from './vocabulary.ts';
