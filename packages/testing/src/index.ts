export { TEST_FILE } from './file/schema.ts';
export { Suites } from './file/suites.ts';
export { toJunit } from './report/junit.ts';
export { describeProblems, summarise } from './report/text.ts';
export { type FileResult, Runner } from './runner.ts';
