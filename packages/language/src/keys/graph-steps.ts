// The settings of a graph file's steps, which stand under the name of the step's type.
import { IGNORED } from './common.ts';
import {
  anything,
  boolean,
  duration,
  either,
  emptyText,
  integer,
  listOf,
  mapOf,
  oneOf,
  oneOrList,
  open,
  text,
} from './shapes.ts';
import { type Key, Table } from './table.ts';

export const texts = oneOrList(text);
export const TIMEOUT: Key = [duration, 'Seconds for each attempt; 0 is no limit'];
export const AUTH: Key = [text, 'A credential: provider:profile reads the secret STEPWELL_AUTH_PROVIDER_PROFILE'];

const iterations = integer(1, 1_000_000);
const level = oneOf(['item', 'revision', 'artifact']);

const COMMAND = {
  timeout: TIMEOUT,
  allow_failure: [boolean, 'A non-zero exit does not fail the step'],
  auth: AUTH,
} as const;

export const SHELL_STEP = new Table(
  { command: [text, 'The command. The value of a ${…} in it stays text'], ...COMMAND },
  ['command'],
);

export const PYTHON = new Table({
  script: [text, 'The file to run, in place of code'],
  code: [text, 'The program, which is not interpolated. It reads {args, context} as JSON from stdin'],
  args: [mapOf(anything), 'What the program gets as args'],
  python: [text, 'The interpreter'],
  ...COMMAND,
});

export const COMPUTE = new Table({ outputs: [mapOf(anything), 'Values by name. outputs.KEY reads an earlier one'] }, [
  'outputs',
]);

export const BRANCH = new Table(
  {
    condition: [text, 'An expression, or default'],
    goto: [text, 'The step that this branch leads to, or end'],
    value: [text, "The step's output if this branch is taken"],
  },
  ['condition', 'goto'],
);

export const CONDITIONAL = new Table({ branches: [listOf(BRANCH), 'The first whose condition holds is taken'] }, [
  'branches',
]);

export const GOTO = new Table(
  {
    target: [text, 'The step to go back to'],
    condition: [text, 'Goes back only if this holds'],
    max_iterations: [iterations, 'How often it goes back at most. Default: 3'],
  },
  ['target'],
);

export const PARALLEL = new Table(
  {
    steps: [listOf(text), 'The ids of two or more steps'],
    join: [oneOf(['all', 'any', 'majority']), 'Which must complete; any cancels the rest. Default: all'],
    max_concurrency: [iterations, 'Steps at once. Default: 5'],
  },
  ['steps'],
);

export const FOR_EACH = new Table(
  {
    steps: [listOf(text), 'The ids of the steps that run, in order, for each value'],
    range: [text, 'Numbers, such as 1..5; in place of items'],
    items: [anything, 'The values. A list among them stands for its elements'],
    variable: [text, 'Each value is read as ${for_each.VARIABLE}. Default: item'],
    carry_forward: [boolean, 'Whether ${previous.STEP} has the results of the iteration before. Default: true'],
    fail_fast: [boolean, 'Whether a failure stops the later iterations. Default: true'],
    max_iterations: [iterations, 'Values at most. Default: 20'],
  },
  ['steps'],
);

export const HUMAN_INPUT = new Table({
  message: [text, 'What the person is asked'],
  prompt: [text, 'The same as message'],
  channel: [text, 'A channel that the message is also sent to'],
  channel_id: [text, 'A place within that channel'],
  timeout: [duration, 'Seconds to wait. Default: for ever'],
  approvers: [texts, 'Who alone may answer: names of tokens, user:NAME and group:NAME'],
  allowSelf: [boolean, 'The same as allow_self'],
  allow_self: [boolean, 'Whether whoever started the run may answer. Default: only without approvers'],
});

export const HUMAN_APPROVAL = new Table({
  ...HUMAN_INPUT.keys,
  on_reject_goto: [text, 'The step that a rejection goes back to. Without it, a rejection cancels the run'],
  on_reject_max: [iterations, 'How often a rejection goes back. Default: 3'],
  approve_keywords: [texts, 'Only shown in output_data'],
  reject_keywords: [texts, 'Only shown in output_data'],
});

export const OUTPUT_STEP = new Table({
  format: [oneOf(['text', 'json', 'markdown']), "Picks the artifact's extension. Default: text"],
  template: [text, "The text, which is the step's output"],
  entity_name: [text, 'Publishes the text as an entity of this name; it needs entity_kind'],
  entity_kind: [text, "The entity's kind"],
  entity_tag: [text, 'The tag for the new revision. Default: ready'],
  entity_space: [text, "The entity's space. Default: Revka/WorkflowOutputs"],
  entity_metadata: [mapOf(text), 'Texts by name, kept with the entity'],
  metadata_target: [level, 'What gets the metadata. Default: the item and the revision'],
  artifact_path: [text, 'A file to attach in place of the text'],
  artifact_summary_model: IGNORED,
});

export const RESOLVE = new Table(
  {
    kind: [text, 'The kind of entity to find'],
    tag: [text, 'The tag that its revision has. Default: published'],
    name_pattern: [text, 'A glob for its name'],
    space: [text, 'Its space, or one above that'],
    artifact_name: [text, 'Its artifact counts as found only under this name'],
    mode: [oneOf(['latest', 'all']), 'The most recently tagged match, or all of them. Default: latest'],
    fields: [texts, 'The keys of the metadata to give. Default: all'],
    metadata_source: [level, 'Whose metadata is given. Default: revision'],
    fail_if_missing: [boolean, 'Whether finding nothing fails the step. Default: true'],
  },
  ['kind'],
);

export const TAG = new Table(
  {
    item_kref: [text, 'The entity, or the revision, to tag'],
    tag: [text, 'The tag to apply'],
    untag: [text, 'A tag that the revision loses'],
  },
  ['item_kref', 'tag'],
);

export const DEPRECATE = new Table(
  { item_kref: [text, 'The entity to hide from resolve steps'], reason: [text, 'Why it is deprecated'] },
  ['item_kref'],
);

export const NOTIFY = new Table({
  channels: [texts, 'Where it goes: channels of the settings. Default: dashboard'],
  channel_id: [text, 'A place within those channels'],
  title: [text, "The notice's heading"],
  message: [text, "The notice's text"],
});

export const EMAIL = new Table(
  {
    to: [texts, 'The recipients'],
    subject: [text, 'The subject line'],
    body: [text, 'The message, as plain text'],
    body_html: [text, 'The message, as HTML'],
    cc: [texts, 'Recipients of a copy'],
    bcc: [texts, 'Recipients of a blind copy'],
    reply_to: [text, 'Where replies go'],
    from_address: [text, 'The sender. Default: the setting emailFrom'],
    dry_run: [boolean, 'Composes the message, and sends nothing'],
    timeout: TIMEOUT,
    auth: AUTH,
    smtp_host: [text, 'The mail server. Default: that of the setting smtpUrl'],
    smtp_tls: [boolean, 'Whether the connection is encrypted'],
    smtp_port: [integer(1, 65_535), "The server's port"],
    smtp_username: [text, 'The user to sign in as'],
    smtp_password_env: [text, "The worker's variable that holds the password"],
    track_clicks: [boolean, 'Rewrites links to go through a tracking URL'],
    track_kref: [text, 'The entity that the links are tracked under'],
    track_base_url: [text, 'The start of the tracking URL. Default: $GATEWAY_URL'],
    track_secret_env: [text, 'The variable with the key that signs the links. Default: CLICK_TRACKING_SECRET'],
  },
  ['to', 'subject', 'body'],
);

export const A2A = new Table(
  {
    url: [text, "The remote agent's JSON-RPC endpoint"],
    message: [text, 'The text to send'],
    skill_id: [text, 'The skill to ask for'],
    timeout: TIMEOUT,
    auth: AUTH,
    cloud_run_auth: [either(oneOf(['gcloud']), emptyText), 'Adds an identity token from gcloud'],
    cloud_run_config: [text, 'The gcloud configuration to use'],
    cloud_run_audience: [text, "The identity token's audience"],
    cloud_run_auth_timeout: [duration, 'Seconds that gcloud may take. Default: 20'],
  },
  ['url'],
);

/** Of a type that the workspace's action serves, which gets all of the settings. */
export const PASSED_ON = open(
  new Table({
    allow_failure: [boolean, 'A failure of the action does not fail the step'],
    timeout_seconds: [duration, 'Seconds for each attempt'],
  }),
);
