export { countOldBlobs, markUsedBlobs, pruneBlobs } from './blobs.ts';
export { dropOldItemRuns } from './item-runs.ts';
export { choosePrunable, countFamilies, listOldRoots, listRunNames, pruneRoots, sweepPruned } from './runs.ts';
export type { PruneScope } from './scope.ts';
export { countOldShared, pruneShared } from './shared.ts';
export { countOldTracked, pruneTracked } from './tracking.ts';
export { countTrimmable, type LongRun, listLongRuns, type TrimCounts, trimSome } from './trim.ts';
