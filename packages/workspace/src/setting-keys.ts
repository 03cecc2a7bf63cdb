import { LIMITS } from '@stepwell/expressions';
import { shapes, Table } from '@stepwell/language';
import * as kinds from './setting-kinds.ts';

export const LIMIT_KEYS = new Table(
  Object.fromEntries(
    Object.entries(LIMITS).map(([name, limit]) => [
      name,
      [
        name.endsWith('Bytes') ? kinds.size : kinds.count,
        `The limit for ${limit.of}. Default: ${limit.default}`,
      ] as const,
    ]),
  ),
);

/** The token and the API key are not among them: they belong in no file. */
export const PLAIN_KEYS = {
  url: [kinds.httpUrl, 'An HTTP service for commands to use, in place of any database'],
  host: [kinds.text, 'The address that serve listens on. Default: 127.0.0.1'],
  port: [kinds.portNumber, 'The port that serve listens on. Default: 7420'],
  publicUrl: [kinds.httpUrl, 'Where others reach the service, for ${run.url}'],
  traceUrl: [kinds.traceUrl, "Your trace viewer's URL, with {traceId} where a run's trace id goes"],
  logFormat: [kinds.logFormat, 'How serve writes its log. Default: text'],
  dataDir: [kinds.text, "The folder of the embedded database, and of the id of a worker's host. Default: .stepwell"],
  databaseUrl: [kinds.url('postgres'), 'A Postgres server to use in place of the embedded database'],
  redisUrl: [kinds.redisUrl, 'A Redis server for the queue; it needs databaseUrl'],
  concurrency: [kinds.count, 'Steps that one worker runs at once. Default: 250'],
  labels: [kinds.labels, "A worker's labels, for runs-on"],
  build: [kinds.build, "The name of this version of the workspace's files and code, for workflows with pinBuild"],
  remoteActions: [kinds.actionNames, 'Actions that only other workers have, such as billing.charge or billing.*'],
  reload: [kinds.boolean, "Whether a worker takes up edits to its actions' code. Default: true, unless it has a build"],
  shutdownGrace: [kinds.duration, 'How long a stopping worker waits for its steps. Default: 25s'],
  hostGrace: [kinds.duration, 'How long a shell step waits for its host. Default: 5m'],
  retention: [kinds.age, 'How long ended runs are kept, such as 30d. Default: for ever'],
  allowLinkLocal: [kinds.boolean, 'Lets built-in actions reach link-local addresses. Default: false'],
  agentCommand: [kinds.text, 'A shell command that answers for every agent: the prompt on stdin, the reply on stdout'],
  agentApiUrl: [kinds.httpUrl, 'The base URL of an OpenAI-compatible API that answers for agents'],
  agentApiModel: [kinds.text, "That API's default model"],
  agentSkipPermissions: [kinds.boolean, "Turns off the permission checks of agents' commands. Default: false"],
  smtpUrl: [kinds.smtpUrl, 'The mail server: smtps://user:password@host, or smtp://… for STARTTLS'],
  emailFrom: [kinds.text, 'The sender, where a step names none. Default: stepwell@localhost'],
} as const;

const ROLE = shapes.oneOf(['read', 'run', 'admin']);

export const GRANT_KEYS = new Table(
  {
    role: [ROLE, "What the group's members may do"],
    workflows: [shapes.oneOrList(shapes.text), 'Globs of the only workflows that the role is for. Default: everything'],
  },
  ['role'],
);

/** Nor is the client's secret among these. */
export const SIGN_IN_KEYS = new Table({
  issuer: [kinds.issuer, "The URL of the company's OpenID Connect provider"],
  clientId: [kinds.text, "Stepwell's id at the provider"],
  scopes: [kinds.scopes, 'What to ask for beside openid. Default: email, profile, and groups if the provider has it'],
  nameClaim: [kinds.text, 'The claim that names a person. Default: email'],
  groupsClaim: [kinds.text, "The claim that lists a person's groups. Default: groups"],
  groups: [
    shapes.mapOf(shapes.either(ROLE, shapes.oneOrList(GRANT_KEYS))),
    'For each group a role, a map of role and workflows, or a list of such maps',
  ],
  lifetime: [kinds.lifetime, 'How long a sign-in lasts, also one by token. Default: 12h'],
});

export const SETTING_KEYS = new Table({
  ...PLAIN_KEYS,
  channels: [shapes.mapOf(kinds.startingWith('https?')), "A webhook's URL for each channel of notices"],
  signIn: [SIGN_IN_KEYS, 'Who may sign in to the console, and for how long'],
  limits: [LIMIT_KEYS, 'Limits on files, values and runs. On a fleet, give every process the same'],
});
