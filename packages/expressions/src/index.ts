export { member } from './access.ts';
export {
  childrenOf,
  type Expression,
  freeParameters,
  literal,
  mapChildren,
  rootVariable,
  walk,
  walkOf,
} from './ast.ts';
export { ParseError, ValueError } from './errors.ts';
export { evaluate, type Place, type Scope } from './evaluate.ts';
export type { Environment } from './functions/define.ts';
export { GRAPH_FUNCTIONS } from './functions/graph-steps.ts';
export { DRAWING_FUNCTIONS, FUNCTIONS, RANDOM_FUNCTIONS, SET_MEMBER } from './functions/index.ts';
export { compilePattern } from './functions/patterns.ts';
export type { GraphProblem, ResolveName } from './graph/binder.ts';
export { EARLIER_OUTPUTS } from './graph/form.ts';
export { type GraphMode, graphSequence, parseGraphText, splitGraphTemplate } from './graph/parse.ts';
export { pythonJson, pythonText } from './graph/python/render.ts';
export { readReplyFields } from './graph/reply.ts';
export { checkLimit, DEFAULT_LIMITS, formatCount, LIMITS, type Limits, nameLimit } from './limits.ts';
export { nameLookalike } from './lookalikes.ts';
export { closest, suggest, withSuggestion } from './suggest.ts';
export { parseTemplate } from './template.ts';
export { parseTime } from './time/parse.ts';
export { dateIn, formatZoned, isZone, offsetAt, timeOfReading } from './time/zone.ts';
export { decode, encode, parseJson, tryParseJson, withoutWholeFloats } from './values/codec.ts';
export { checkContainerCount, checkContainers, TooManyContainers } from './values/containers.ts';
export { applyEdit, type Edit, type Key } from './values/edit.ts';
export { checkNoFile, FILE_ID, type FileHandle, fileOf, filesIn, fileValue } from './values/file.ts';
export { addKey, getKey, keyIn } from './values/keys.ts';
export {
  compareNumbers,
  exactNumber,
  isNumber,
  isWhole,
  Numeral,
  numeralOf,
} from './values/numeral.ts';
export { fromPlain, toPlain } from './values/plain.ts';
export { checkNoRows, type RowsHandle, rowsIn, rowsOf, rowsValue } from './values/rows.ts';
export { bounded, checkListLengths, checkLists, countContainers, sizeOf, tooLarge } from './values/size.ts';
export { holdsMask, replaceTags, type Tagged, withoutTags, writeTagged } from './values/tags.ts';
export { joinText, percentEncode, shorten, toShownText, toText } from './values/text.ts';
export { copy, describe, equals, isContainer, type Scalar, type Value, type ValueMap } from './values/value.ts';
