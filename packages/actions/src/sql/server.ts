import { unescape as percentDecode } from 'node:querystring';

const SSL_MODES = new Map<string, boolean | { rejectUnauthorized: false }>([
  ['disable', false],
  ['require', true],
  ['verify-ca', true],
  ['verify-full', true],
  ['no-verify', { rejectUnauthorized: false }],
]);
const SETTINGS = ['sslmode', 'application_name', 'options', 'channel_binding'];

export const SERVER_URL = `a URL such as postgres://user:password@host/database, with no settings but ${SETTINGS.join(', ')}; sslmode is one of ${[...SSL_MODES.keys()].join(', ')}`;

export type Server = NonNullable<ReturnType<typeof readServer>>;

/** Gives every part a value, because the driver would take a missing one from the worker's PG* variables. */
export function readServer(written: string) {
  if (!/^postgres(ql)?:\/\//.test(written) || !URL.canParse(written)) return undefined;
  const { hostname, port, username, password, pathname, searchParams } = new URL(written);
  const ssl = SSL_MODES.get(searchParams.get('sslmode') ?? 'disable');
  const hasOthers = [...searchParams.keys()].some((name) => !SETTINGS.includes(name));
  if (!hostname || !username || ssl === undefined || hasOthers) return undefined;
  return {
    written,
    writtenPassword: `:${password}@`,
    password: percentDecode(password),
    config: {
      host: hostname.replace(/^\[|\]$/g, ''),
      port: Number(port || 5432),
      user: percentDecode(username),
      database: percentDecode(pathname.slice(1) || username),
      ssl,
      enableChannelBinding: searchParams.get('channel_binding') === 'require',
      application_name: searchParams.get('application_name') || 'stepwell',
      options: searchParams.get('options') ?? '',
    },
  };
}
