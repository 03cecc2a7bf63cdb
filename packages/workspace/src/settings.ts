import fs from 'node:fs';
import path from 'node:path';
import { channelKey, isFolder } from '@stepwell/actions';
import { DEFAULT_LIMITS, type Limits } from '@stepwell/expressions';
import { Diagnostics, Fields, formatDiagnostics, type Node, readYaml } from '@stepwell/language';
import { readText, SETTINGS_FILE, WorkspaceError } from './files.ts';
import { LIMIT_KEYS, PLAIN_KEYS, SETTING_KEYS } from './setting-keys.ts';
import { apiKey, isConfidential, type Kind, token } from './setting-kinds.ts';
import { readSignIn, type SignInSettings } from './sign-in-settings.ts';

export interface Settings {
  readonly workspace: string;
  readonly dataDir: string;
  readonly databaseUrl?: string;
  readonly redisUrl?: string;
  /** The service that commands go to, in place of a database. */
  readonly url?: string;
  readonly token?: string;
  readonly host: string;
  readonly port?: number;
  readonly publicUrl: string;
  readonly traceUrl?: string;
  readonly logFormat: 'text' | 'json';
  readonly concurrency: number;
  readonly labels: readonly string[];
  readonly build?: string;
  readonly remoteActions: readonly string[];
  readonly reloads: boolean;
  readonly shutdownGraceMs: number;
  readonly hostGraceMs: number;
  /** How long what has ended is kept. Unset, for ever. */
  readonly retentionMs?: number;
  readonly allowLinkLocal: boolean;
  readonly agentCommand?: string;
  readonly agentApiUrl?: string;
  readonly agentApiKey?: string;
  readonly agentApiModel?: string;
  readonly agentSkipPermissions: boolean;
  readonly smtpUrl?: string;
  readonly emailFrom?: string;
  /** Each channel's webhook, by `channelKey` of its name. */
  readonly channels: ReadonlyMap<string, string>;
  readonly signIn: SignInSettings;
  readonly limits: Limits;
}

export type SettingFlags = Partial<
  Record<'workspace' | 'dataDir' | 'concurrency' | 'labels' | 'build' | 'host' | 'port', string>
>;

export const DEFAULT_PORT = 7420;

export function isEmbedded({ databaseUrl, url }: Settings): boolean {
  return databaseUrl === undefined && url === undefined;
}

type PlainKey = keyof typeof PLAIN_KEYS;
type ValueOf<Key extends PlainKey> = ReturnType<(typeof PLAIN_KEYS)[Key][0]['read']>;

function writtenOf(node: Node): string {
  if (node.kind === 'scalar') return node.written.trim();
  return node.kind === 'list' ? node.items.map(writtenOf).join(',') : '';
}

/** A fault is told without its line, because a webhook's URL is a credential however badly it is written. */
function readChannels(given: Node | undefined, env: NodeJS.ProcessEnv): Map<string, string> {
  if (given && given.kind !== 'map' && writtenOf(given) !== '') {
    throw new WorkspaceError(`"channels" in ${SETTINGS_FILE} must be a map of names to URLs.`);
  }
  const channels = new Map<string, string>();
  const add = (name: string, written: string, source: string): void => {
    if (URL.canParse(written) && /^https?:\/\//.test(written)) channels.set(channelKey(name), written);
    else throw new WorkspaceError(`${source} must be a URL that starts with http:// or https://.`);
  };
  for (const [name, { node }] of given?.kind === 'map' ? given.entries : []) {
    add(name, writtenOf(node), `The channel "${name}" in ${SETTINGS_FILE}`);
  }
  for (const [variable, written] of Object.entries(env)) {
    const name = /^STEPWELL_CHANNELS_(.+)$/.exec(variable)?.[1];
    if (name && written?.trim()) add(name, written.trim(), variable);
  }
  return channels;
}

/** A URL's password, a webhook's path and a client's secret are credentials. */
function hideCredentials(source: string): string {
  return source
    .replace(/(:\/\/)\S*@/g, '$1***@')
    .replace(/(secret["']?[ \t]*:[ \t]*)\S.*/gi, '$1***')
    .replace(/(password=)\S+/gi, '$1***')
    .replace(/(https?:\/\/[^\s/?]*[/?])[^\s"']+/g, '$1***');
}

/** Flags win over `STEPWELL_*` variables, and those over the workspace's settings file. */
export function loadSettings(flags: SettingFlags, env: NodeJS.ProcessEnv): Settings {
  const workspace = path.resolve(flags.workspace ?? '.');
  if (!isFolder(workspace)) throw new WorkspaceError(`The workspace ${workspace} is not a folder.`);
  const file = path.join(flags.workspace ?? '.', SETTINGS_FILE);
  const diagnostics = new Diagnostics(fs.existsSync(file) ? readText(file, DEFAULT_LIMITS) : '');
  const tree = readYaml(diagnostics, DEFAULT_LIMITS);
  const root = tree && new Fields(diagnostics, tree, 'the settings').only(SETTING_KEYS);
  const sections = { '': root, LIMITS_: root?.map('limits')?.only(LIMIT_KEYS), SIGN_IN_: root?.map('signIn') };

  // No message repeats a value: a URL can hold a password.
  const read = <T>(key: string, kind: Kind<T>, section: keyof typeof sections = ''): T | undefined => {
    const fields = sections[section];
    const words = key.replace(/[A-Z]/g, '_$&');
    const variable = `STEPWELL_${section}${words}`.toUpperCase();
    const flag = flags[key as keyof SettingFlags];
    const given = flag ?? (env[variable]?.trim() || undefined);
    const node = fields?.node(key);
    const written = given ?? (node && writtenOf(node));
    const value = written === undefined ? undefined : kind.read(written);
    if (written === undefined || value !== undefined) return value;
    const source = flag === undefined ? variable : `--${words.replaceAll('_', '-').toLowerCase().replace(/s$/, '')}`;
    if (given !== undefined) throw new WorkspaceError(`${source} must be ${kind.wanted}.`);
    return diagnostics.error(fields?.keyOffset(key) ?? 0, `"${key}" must be ${kind.wanted}`);
  };

  const get = <Key extends PlainKey>(key: Key): ValueOf<Key> => read<unknown>(key, PLAIN_KEYS[key][0]) as ValueOf<Key>;

  const limits = Object.entries(LIMIT_KEYS.keys).map(([name, [kind]]) => [
    name,
    read(name, kind, 'LIMITS_') ?? DEFAULT_LIMITS[name as keyof Limits],
  ]);
  const isDataDirGiven = Boolean(flags.dataDir ?? env.STEPWELL_DATA_DIR);
  const port = get('port');
  const settings: Settings = {
    workspace,
    dataDir: path.resolve(isDataDirGiven ? '.' : workspace, get('dataDir') ?? '.stepwell'),
    databaseUrl: get('databaseUrl'),
    redisUrl: get('redisUrl'),
    url: get('url'),
    token: read('token', token),
    host: get('host') ?? '127.0.0.1',
    port,
    publicUrl: get('publicUrl') ?? `http://127.0.0.1:${port || DEFAULT_PORT}`,
    traceUrl: get('traceUrl'),
    logFormat: get('logFormat') ?? 'text',
    concurrency: get('concurrency') ?? 250,
    remoteActions: get('remoteActions') ?? [],
    build: get('build'),
    // A build's name stands for one version of the code.
    reloads: get('reload') ?? get('build') === undefined,
    shutdownGraceMs: get('shutdownGrace') ?? 25_000,
    hostGraceMs: get('hostGrace') ?? 300_000,
    retentionMs: get('retention'),
    labels: get('labels') ?? [],
    allowLinkLocal: get('allowLinkLocal') ?? false,
    agentCommand: get('agentCommand'),
    agentApiUrl: get('agentApiUrl'),
    agentApiKey: read('agentApiKey', apiKey),
    agentApiModel: get('agentApiModel'),
    agentSkipPermissions: get('agentSkipPermissions') ?? false,
    smtpUrl: get('smtpUrl'),
    emailFrom: get('emailFrom'),
    channels: readChannels(root?.node('channels'), env),
    signIn: readSignIn(sections.SIGN_IN_, env, (key, kind) => read(key, kind, 'SIGN_IN_')),
    limits: Object.fromEntries(limits),
  };
  if (diagnostics.hasErrors) {
    throw new WorkspaceError(formatDiagnostics(file, hideCredentials(diagnostics.text), diagnostics.list()));
  }
  if (settings.redisUrl && !settings.databaseUrl) {
    throw new WorkspaceError(
      'A Redis URL needs a database URL beside it: set STEPWELL_DATABASE_URL, or unset STEPWELL_REDIS_URL.',
    );
  }
  if (settings.agentApiKey && !settings.agentApiUrl) {
    throw new WorkspaceError('STEPWELL_AGENT_API_KEY needs the URL that it is for: set STEPWELL_AGENT_API_URL.');
  }
  if (settings.signIn.company && !isConfidential(settings.publicUrl)) {
    throw new WorkspaceError('The company sign-in needs a "publicUrl" that starts with https://, or is on loopback.');
  }
  return settings;
}
