export { countOldBlobs, markUsedBlobs, pruneBlobs } from './prune.ts';
export * from './queries.ts';
