export type { Catalog, Parameter, Signature } from './catalog.ts';
export { compile } from './compile.ts';
export { formatDuration, MAX_DURATION_MS, parseDurationMs } from './duration.ts';
export { MAX_PRIORITY } from './header.ts';
export { checkInputs, InputError, readInput } from './inputs.ts';
export type * from './program.ts';
export { Diagnostics, formatDiagnostics } from './source/diagnostics.ts';
export { Fields, isPrintable } from './source/fields.ts';
export { readYaml } from './source/yaml.ts';
