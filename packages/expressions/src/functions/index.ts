import { NUMERAL } from '../ast.ts';
import { numeralOf } from '../values/numeral.ts';
import { computing, editing, type FunctionDefinition } from './define.ts';
import { GRAPH_STEP_FUNCTIONS } from './graph-steps.ts';
import { LIST_FUNCTIONS, setElement } from './lists.ts';
import { MAP_FUNCTIONS } from './maps.ts';
import { MATH_FUNCTIONS } from './math.ts';
import { PATTERN_FUNCTIONS } from './patterns.ts';
import { TEXT_FUNCTIONS } from './text.ts';
import { TIME_FUNCTIONS } from './time.ts';
import { UUID_FUNCTIONS } from './uuid.ts';
import { WALKING_FUNCTIONS } from './walks.ts';

/** What an assignment to `a.b` or `a[0]` compiles to. No expression can spell this name. */
export const SET_MEMBER = 'assigning to a part';

export const FUNCTIONS: ReadonlyMap<string, FunctionDefinition> = new Map(
  Object.entries({
    ...LIST_FUNCTIONS,
    ...WALKING_FUNCTIONS,
    ...MAP_FUNCTIONS,
    ...MATH_FUNCTIONS,
    ...TEXT_FUNCTIONS,
    ...PATTERN_FUNCTIONS,
    ...TIME_FUNCTIONS,
    ...UUID_FUNCTIONS,
    ...GRAPH_STEP_FUNCTIONS,
    [NUMERAL]: computing(['text'], ([text]) => numeralOf(text)),
    [SET_MEMBER]: editing(['container', 'key', 'any'], ([container, key, value]) =>
      Array.isArray(container) ? setElement(container, key, value) : [['set', value, String(key)]],
    ),
  }),
);

/** Those that give another result at each call. */
export const RANDOM_FUNCTIONS: readonly string[] = ['uuid.v4', 'uuid.v7', 'math.randint'];

/** Those that read the clock or randomness. */
export const DRAWING_FUNCTIONS: readonly string[] = ['time.now', ...RANDOM_FUNCTIONS];
