export { matchesPattern } from './endings.ts';
export { namedEvent } from './events.ts';
export { fillTemplate, lookUp, mapInputs } from './inputs.ts';
export { type Launch, launching } from './launch.ts';
