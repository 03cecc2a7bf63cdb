// The settings of a graph file's steps that agents do.
import { IGNORED } from './common.ts';
import { AUTH, TIMEOUT, texts } from './graph-steps.ts';
import { anything, boolean, integer, listOf, oneOf, shapeOf, text } from './shapes.ts';
import { Table } from './table.ts';

export const AGENT_TYPES = ['claude', 'codex', 'opencode', 'agy', 'agent'];
const MAX_ROUNDS = 1000;

export const QUALITY_CHECK = new Table({
  enabled: [boolean, 'Whether the reply is scored. Default: false'],
  threshold: [shapeOf({ type: 'number', minimum: 0, maximum: 1 }), 'The lowest score that passes'],
  criteria: [texts, 'What the reply is scored on'],
  model: [text, 'The model that scores it'],
});

export const AGENT = new Table({
  agent_type: [oneOf(AGENT_TYPES), 'The agent. Default: claude'],
  role: [text, 'What the prompt calls the agent. Default: coder'],
  prompt: [text, "The task. Default: the step's description"],
  model: [text, "The model. Default: the backend's"],
  timeout: TIMEOUT,
  template: [text, 'A name that the result shows as template_name'],
  max_turns: IGNORED,
  tools: [anything, 'Not honoured: give the agent its tools in its own settings'],
  mcp_servers: [anything, 'Not honoured: give the agent its servers in its own settings'],
  required_tools: [anything, 'Refuses the run, because Stepwell gives agents no tools'],
  output_fields: [texts, 'The fields that the reply must have, which become output_data'],
  trusted: [boolean, 'If false, no command starts unless the agent is opencode. Default: true'],
  quality_check: [QUALITY_CHECK, 'Has a model score the reply'],
  auth: AUTH,
});

export const HANDOFF = new Table(
  {
    from_step: [text, 'The step whose reply and files are handed over'],
    to_agent_type: [oneOf(AGENT_TYPES), 'The agent that goes on. Default: codex'],
    reason: [text, 'Why it takes over'],
    task: [text, 'What it is to do'],
    timeout: TIMEOUT,
  },
  ['from_step'],
);

export const MAP_REDUCE = new Table(
  {
    task: [text, 'What is done for each split, and then for the whole'],
    splits: [listOf(text), 'Two or more parts of the input'],
    mapper: [text, 'The agent, or the role, for each split. Default: claude'],
    reducer: [text, 'The agent, or the role, that combines the replies. Default: claude'],
    concurrency: [integer(1, MAX_ROUNDS), 'Mappers at once. Default: 3'],
    timeout: TIMEOUT,
  },
  ['task', 'splits'],
);

export const SUPERVISOR = new Table(
  {
    task: [text, 'What the lead is to get done'],
    max_iterations: [integer(1, MAX_ROUNDS), 'Rounds, after which the step fails. Default: 5'],
    supervisor_type: [text, 'The agent, or the role, that leads. Default: claude'],
    templates: [texts, 'The roles that it may delegate to'],
    timeout: TIMEOUT,
  },
  ['task'],
);

export const GROUP_CHAT = new Table(
  {
    topic: [text, 'What is discussed'],
    participants: [listOf(text), 'Two or more agents or roles'],
    moderator: [text, 'The agent, or the role, that chooses speakers and sums up. Default: claude'],
    strategy: [oneOf(['moderator_selected', 'round_robin']), 'Who speaks next. Default: moderator_selected'],
    max_rounds: [integer(2, MAX_ROUNDS), 'Contributions at most. Default: 8'],
    timeout: TIMEOUT,
  },
  ['topic', 'participants'],
);
