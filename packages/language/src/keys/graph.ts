import { type BlockKey, TYPE_WORDS } from '../graph/types.ts';
import { DESCRIPTION, ENV, GATES, IGNORED, TASK } from './common.ts';
import * as agents from './graph-agents.ts';
import * as steps from './graph-steps.ts';
import { HEADER } from './header.ts';
import { anything, boolean, duration, either, integer, listOf, mapOf, oneOf, text } from './shapes.ts';
import { type Key, Table } from './table.ts';

const BLOCKS: Readonly<Record<BlockKey, Key>> = {
  shell: [steps.SHELL_STEP, 'Runs a shell command'],
  python: [steps.PYTHON, 'Runs a Python program'],
  compute: [steps.COMPUTE, 'Computes values'],
  conditional: [steps.CONDITIONAL, 'Chooses which step follows'],
  goto: [steps.GOTO, 'Goes back to an earlier step'],
  parallel: [steps.PARALLEL, 'Runs other steps at once'],
  for_each: [steps.FOR_EACH, 'Runs other steps for each value'],
  human_approval: [steps.HUMAN_APPROVAL, 'Waits for a person to approve or reject'],
  human_input: [steps.HUMAN_INPUT, "Waits for a person's answer"],
  output: [steps.OUTPUT_STEP, 'Renders a text, and can publish it as an entity'],
  resolve: [steps.RESOLVE, 'Finds an entity'],
  tag_step: [steps.TAG, 'Tags a revision of an entity, in a step of type tag'],
  deprecate_step: [steps.DEPRECATE, 'Hides an entity, in a step of type deprecate'],
  notify: [steps.NOTIFY, 'Sends a notice to channels'],
  email: [steps.EMAIL, 'Sends an email'],
  a2a: [steps.A2A, 'Asks a remote agent'],
  agent: [agents.AGENT, 'Gives an agent a task'],
  map_reduce: [agents.MAP_REDUCE, 'Runs an agent for each split, then one over their replies'],
  supervisor: [agents.SUPERVISOR, 'Lets a lead agent delegate subtasks until it has finished'],
  group_chat: [agents.GROUP_CHAT, 'Lets agents discuss a topic'],
  handoff: [agents.HANDOFF, "Lets a new agent go on from another's reply and files"],
  image: [steps.PASSED_ON, 'The arguments for the function generate of actions/image.mjs'],
  manus: [steps.PASSED_ON, 'The arguments for the function run of actions/manus.mjs'],
  kumiho: [steps.PASSED_ON, 'The arguments for a function of actions/kumiho.mjs'],
};

export const GRAPH_STEP = new Table(
  {
    id: [text, 'The name that other steps know it by'],
    name: [text, 'A title for people'],
    description: DESCRIPTION,
    position: IGNORED,
    type: [oneOf(TYPE_WORDS), 'What it does. Its settings stand under the same name. Default: agent'],
    action: [text, 'Implies a type, a role and an agent, as review and approve do'],
    depends_on: [steps.texts, 'The ids of steps that come first, beside those whose results it reads'],
    retry: [integer(0, 100), 'Further attempts after a failure. Default: 0'],
    retry_delay: [duration, 'Seconds between attempts. Default: 5'],
    timeout: steps.TIMEOUT,
    agent_hints: [steps.texts, 'Words that choose the agent and its role, such as codex or reviewer'],
    skills: [steps.texts, "Files of the workspace's skills folder that are added to the prompt"],
    assign: [text, 'A name that the result of an agent shows as template_name'],
    compression: IGNORED,
    env: [ENV, 'Environment variables for a shell or python step'],
    ...TASK.keys,
    condition: [text, 'The condition of a conditional step that has no branches'],
    on_true: [text, 'The step that follows if the condition holds'],
    on_false: [text, 'The step that follows if it does not'],
    on_true_value: [text, "The step's output if the condition holds"],
    on_false_value: [text, "The step's output if it does not"],
    ...GATES.keys,
    ...BLOCKS,
  },
  ['id'],
);

export const GRAPH_INPUT_TYPES = ['string', 'number', 'integer', 'boolean', 'list', 'array', 'object', 'file'] as const;

export const GRAPH_INPUT = new Table(
  {
    name: [text, 'It is read as ${inputs.NAME}'],
    description: DESCRIPTION,
    type: [oneOf(GRAPH_INPUT_TYPES), 'How --input reads it. A value is not checked against it. Default: string'],
    required: [boolean, 'Whether a run is refused without it. Default: true, unless it has a default'],
    default: [anything, 'Its value where none is given'],
  },
  ['name'],
);

export const GRAPH_OUTPUT = new Table(
  {
    name: [text, "Its key in the run's output"],
    description: DESCRIPTION,
    source: [anything, 'A template, or a bare path such as count.output_data.n'],
  },
  ['name', 'source'],
);

export const GRAPH_FILE = new Table({
  ...HEADER.keys,
  version: IGNORED,
  tags: IGNORED,
  inputs: [listOf(GRAPH_INPUT), 'The inputs. Undeclared ones are taken too'],
  outputs: [
    either(mapOf(anything), listOf(GRAPH_OUTPUT)),
    "The run's output: a map, or a list of {name, source}. Default: the text of the last output step",
  ],
  default_timeout: [duration, 'Seconds for each attempt of a step that sets none. Default: 300'],
  max_total_time: [duration, 'Seconds for the run, leaving out waits for people. Default: 3600'],
  default_cwd: [text, 'Where commands run. Default: the workspace'],
  checkpoint: IGNORED,
  steps: [listOf(GRAPH_STEP), 'Steps, each of which starts once those that it depends on have ended'],
});
