import { BACKOFF, DESCRIPTION, GATES, SHELL } from './common.ts';
import { HEADER } from './header.ts';
import {
  anything,
  boolean,
  byType,
  duration,
  either,
  integer,
  listOf,
  matching,
  minutes,
  nothing,
  number,
  oneOf,
  open,
  shapeOf,
  text,
} from './shapes.ts';
import { Table } from './table.ts';

export const STEP_NAME = /^[A-Za-z0-9][A-Za-z0-9 _.-]{0,63}$/;
export const IDENTIFIER = /^[a-zA-Z][\w-]{0,63}$/;

export const JOB_RETRY = new Table(
  {
    'max-attempts': [integer(1, 20), 'Tries, the first included'],
    backoff: [BACKOFF, 'How the wait grows. Default: fixed'],
    'initial-delay-seconds': [duration, 'The wait before the second try. Default: 1'],
    'max-delay-seconds': [duration, 'The longest wait'],
  },
  ['max-attempts'],
);

export const PARAM = new Table(
  {
    name: [matching(IDENTIFIER), 'Steps get it as $PARAMS_NAME'],
    type: [oneOf(['string', 'number', 'boolean', 'enum', 'file']), 'An input of another type is refused'],
    required: [boolean, 'Whether a run is refused without it. Default: false'],
    description: DESCRIPTION,
    default: [anything, 'Its value where none is given'],
    mask: [boolean, 'Masks its value like a secret, though it is stored with the run'],
    pattern: [text, 'A regular expression (RE2) that a string must match'],
    min: [number, "The least of a number, or of a string's length in bytes"],
    max: [number, "The most of a number, or of a string's length in bytes"],
    options: [listOf(text), 'The values of an enum'],
  },
  ['name', 'type'],
);

const ANY_PARAM = ['name', 'type', 'required', 'description', 'default', 'mask'];

export const PARAM_OF_TYPE = {
  string: PARAM.pick([...ANY_PARAM, 'pattern', 'min', 'max']),
  number: PARAM.pick([...ANY_PARAM, 'min', 'max']),
  boolean: PARAM.pick(ANY_PARAM),
  file: PARAM.pick(['name', 'type', 'required', 'description']),
  enum: PARAM.pick([...ANY_PARAM, 'options'], [...PARAM.required, 'options']),
};

export const OUTPUT = new Table(
  {
    name: [matching(IDENTIFIER), "Its key in the run's output"],
    type: [oneOf(['string', 'number', 'boolean']), 'What the written text is read as'],
    from: [text, "A step's id and a key that it writes to $DEPLITE_OUTPUT, such as build.version"],
    description: DESCRIPTION,
  },
  ['name', 'type', 'from'],
);

export const ON_WEBHOOK = new Table({
  refs: [either(listOf(text), nothing), 'Patterns, with * for any text. A run is refused unless its ref matches one'],
  approval: [shapeOf({ not: {} }), 'Refused, because Stepwell would not enforce it'],
});

export const JOB_STEP = new Table(
  {
    name: [matching(STEP_NAME), 'Up to 64 letters, digits, spaces, "_", "." and "-"'],
    run: [text, 'The shell command'],
    id: [matching(IDENTIFIER), "A name for outputs, and for a secret's scope"],
    'timeout-minutes': [minutes, 'How long each attempt may take. Default: 10'],
    retry: [JOB_RETRY, 'Tries again after a failure'],
    verbose: [boolean, 'The same as log_level: verbose'],
    description: DESCRIPTION,
    ...SHELL.keys,
    ...GATES.keys,
  },
  ['name', 'run'],
);

export const JOB_FILE = new Table({
  ...HEADER.keys,
  params: [listOf(byType(PARAM, PARAM_OF_TYPE)), 'The inputs. Without it, any input is taken'],
  outputs: [listOf(OUTPUT), "The keys of the run's output"],
  retry: [JOB_RETRY, 'The retry of each step that has none'],
  on: [
    open(new Table({ webhook: [ON_WEBHOOK, 'Guards that hold however a run is started'] })),
    'The refs that a run may have',
  ],
  version: [text, 'Text for people'],
  'schema-version': [integer(0, 1), "The version of the file's format"],
  steps: [listOf(JOB_STEP), 'Shell commands, which run in order'],
});
