export { asText, gatheringKey, passes } from './conditions.ts';
export { matchesPattern } from './endings.ts';
export { namedEvent } from './events.ts';
export { checkBatchable, gatherEvent, triggerDigest } from './gather.ts';
export { whyStopped } from './gatherings.ts';
export { fillTemplate, lookUp, mapInputs } from './inputs.ts';
export { launching } from './launch.ts';
export { checkStart, encodeStart, extendLine, handOver, type LineStart, StartRefused } from './run-lines.ts';
export { digestsAt, firingOfTick, runsOfSchedule, scheduleDigest } from './ticks.ts';
