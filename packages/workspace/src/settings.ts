import fs from 'node:fs';
import path from 'node:path';
import { channelKey } from '@stepwell/actions';
import { DEFAULT_LIMITS, type Limits } from '@stepwell/expressions';
import {
  Diagnostics,
  Fields,
  formatDiagnostics,
  isLabel,
  type Node,
  parseDurationMs,
  readYaml,
} from '@stepwell/language';
import { isFolder, readText, SETTINGS_FILE, WorkspaceError } from './files.ts';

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
  readonly limits: Limits;
}

export type SettingFlags = Partial<
  Record<'workspace' | 'dataDir' | 'concurrency' | 'labels' | 'host' | 'port', string>
>;

export const DEFAULT_PORT = 7420;

export function isEmbedded({ databaseUrl, url }: Settings): boolean {
  return databaseUrl === undefined && url === undefined;
}

interface Kind<T> {
  readonly wanted: string;
  read(text: string): T | undefined;
}

const UNITS: Readonly<Record<string, number>> = { '': 1, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };

const text: Kind<string> = { wanted: 'text', read: (written) => written || undefined };
const duration: Kind<number> = { wanted: 'a duration such as 30s', read: parseDurationMs };
/** A bare 30 would be seconds, and 0 might be meant as "never": either would delete nearly everything. */
const age: Kind<number> = {
  wanted: 'a duration with its unit, such as 30d',
  read: (written) => (/[a-z]$/.test(written) && parseDurationMs(written)) || undefined,
};
const boolean: Kind<boolean> = {
  wanted: 'true or false',
  read: (written) => (/^(true|1|false|0)$/i.test(written) ? /^(true|1)$/i.test(written) : undefined),
};
const count: Kind<number> = {
  wanted: 'a whole number from 1',
  read: (written) => (/^[1-9][\d_]{0,14}$/.test(written) ? Number(written.replaceAll('_', '')) : undefined),
};
const size: Kind<number> = {
  wanted: 'a number of bytes, or a size such as 16MiB',
  read(written) {
    const [, amount, unit = ''] = /^([1-9]\d{0,11}) *([kmg]ib)?$/i.exec(written) ?? [];
    return amount === undefined ? undefined : Number(amount) * (UNITS[unit.toLowerCase()] ?? 1);
  },
};
const labels: Kind<string[]> = {
  wanted: 'labels of letters, digits, "_", "." and "-", with commas between them',
  read(written) {
    const list = written.split(',').map((label) => label.trim());
    return list.every(isLabel) ? [...new Set(list)] : undefined;
  },
};
const url = (scheme: string): Kind<string> => ({
  wanted: `a URL that starts with ${scheme}://`,
  read: (written) => (/^(\w+):\/\//.exec(written)?.[1]?.startsWith(scheme) ? written : undefined),
});
const redisUrl: Kind<string> = {
  ...url('redis'),
  read: (written) => (URL.canParse(written) ? url('redis').read(written) : undefined),
};

const httpUrl: Kind<string> = {
  wanted: 'a URL that starts with http:// or https://, and has no password or query',
  read: (written) =>
    URL.canParse(written) && /^https?:\/\/[^@?#]+$/.test(written) ? written.replace(/\/+$/, '') : undefined,
};
const traceUrl: Kind<string> = {
  wanted: 'a URL that starts with http:// or https://, and has {traceId} in it',
  read: (written) => (URL.canParse(written) && /^https?:\/\/.*\{traceId\}/.test(written) ? written : undefined),
};
const logFormat: Kind<Settings['logFormat']> = {
  wanted: 'text or json',
  read: (written) => (written === 'text' || written === 'json' ? written : undefined),
};
const portNumber: Kind<number> = {
  wanted: 'a port from 0 to 65535',
  read: (written) => (/^\d{1,5}$/.test(written) && Number(written) < 2 ** 16 ? Number(written) : undefined),
};
const token: Kind<string> = {
  wanted: 'at least 16 ASCII characters, without spaces',
  read: (written) => (/^[!-~]{16,}$/.test(written) ? written : undefined),
};

const apiKey: Kind<string> = {
  wanted: 'ASCII characters, without spaces',
  read: (written) => (/^[!-~]+$/.test(written) ? written : undefined),
};
const smtpUrl: Kind<string> = {
  wanted: 'a URL such as smtps://user:password@host:465 or smtp://host:587, with no path or query',
  read: (written) => (URL.canParse(written) && /^smtps?:\/\/[^/?#]+\/?$/.test(written) ? written : undefined),
};

/** The token and the API key are not among them: they belong in no file. */
const KEYS = [
  'url',
  'host',
  'port',
  'publicUrl',
  'traceUrl',
  'logFormat',
  'dataDir',
  'databaseUrl',
  'redisUrl',
  'concurrency',
  'labels',
  'shutdownGrace',
  'hostGrace',
  'retention',
  'allowLinkLocal',
  'agentCommand',
  'agentApiUrl',
  'agentApiModel',
  'agentSkipPermissions',
  'smtpUrl',
  'emailFrom',
  'channels',
  'limits',
];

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

/** A URL's password, and a webhook's path, are credentials. */
function hideCredentials(source: string): string {
  return source.replace(/(:\/\/)\S*@/g, '$1***@').replace(/(https?:\/\/[^\s/?]*[/?])[^\s"']+/g, '$1***');
}

/** Flags win over `STEPWELL_*` variables, and those over the workspace's settings file. */
export function loadSettings(flags: SettingFlags, env: NodeJS.ProcessEnv): Settings {
  const workspace = path.resolve(flags.workspace ?? '.');
  if (!isFolder(workspace)) throw new WorkspaceError(`The workspace ${workspace} is not a folder.`);
  const file = path.join(flags.workspace ?? '.', SETTINGS_FILE);
  const diagnostics = new Diagnostics(fs.existsSync(file) ? readText(file, DEFAULT_LIMITS) : '');
  const tree = readYaml(diagnostics, DEFAULT_LIMITS);
  const root = tree && new Fields(diagnostics, tree, 'the settings').only(KEYS);
  const limitFields = root?.map('limits')?.only(Object.keys(DEFAULT_LIMITS));

  // No message repeats a value: a URL can hold a password.
  const get = <T>(key: string, kind: Kind<T>, isLimit = false): T | undefined => {
    const fields = isLimit ? limitFields : root;
    const words = key.replace(/[A-Z]/g, '_$&');
    const variable = `STEPWELL_${isLimit ? 'LIMITS_' : ''}${words}`.toUpperCase();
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

  const limits = Object.entries(DEFAULT_LIMITS).map(([name, preset]) => [
    name,
    get(name, name.endsWith('Bytes') ? size : count, true) ?? preset,
  ]);
  const isDataDirGiven = Boolean(flags.dataDir ?? env.STEPWELL_DATA_DIR);
  const port = get('port', portNumber);
  const settings: Settings = {
    workspace,
    dataDir: path.resolve(isDataDirGiven ? '.' : workspace, get('dataDir', text) ?? '.stepwell'),
    databaseUrl: get('databaseUrl', url('postgres')),
    redisUrl: get('redisUrl', redisUrl),
    url: get('url', httpUrl),
    token: get('token', token),
    host: get('host', text) ?? '127.0.0.1',
    port,
    publicUrl: get('publicUrl', httpUrl) ?? `http://127.0.0.1:${port || DEFAULT_PORT}`,
    traceUrl: get('traceUrl', traceUrl),
    logFormat: get('logFormat', logFormat) ?? 'text',
    concurrency: get('concurrency', count) ?? 250,
    shutdownGraceMs: get('shutdownGrace', duration) ?? 25_000,
    hostGraceMs: get('hostGrace', duration) ?? 300_000,
    retentionMs: get('retention', age),
    labels: get('labels', labels) ?? [],
    allowLinkLocal: get('allowLinkLocal', boolean) ?? false,
    agentCommand: get('agentCommand', text),
    agentApiUrl: get('agentApiUrl', httpUrl),
    agentApiKey: get('agentApiKey', apiKey),
    agentApiModel: get('agentApiModel', text),
    agentSkipPermissions: get('agentSkipPermissions', boolean) ?? false,
    smtpUrl: get('smtpUrl', smtpUrl),
    emailFrom: get('emailFrom', text),
    channels: readChannels(root?.node('channels'), env),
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
  return settings;
}
