export * from './causes.ts';
export * from './counts.ts';
export * from './durations.ts';
export { cutAt, type Range, sliceRuns } from './ranges.ts';
