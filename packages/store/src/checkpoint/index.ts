export { type Abridged, abridge, type Excerpt } from './excerpts.ts';
export { holdPrecondition, type Precondition } from './precondition.ts';
export * from './read.ts';
export { type Written, write } from './write.ts';
export { type NewRun, Writes } from './writes.ts';
