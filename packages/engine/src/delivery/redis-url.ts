// Reads STEPWELL_REDIS_URL. It imports nothing, because every command checks its settings with it.

interface Sentinels {
  readonly sentinels: { host: string; port: number }[];
  /** What the Sentinels call the primary. */
  readonly name: string;
  readonly db: number;
  readonly username: string;
  readonly password: string;
  readonly sentinelUsername?: string;
  readonly sentinelPassword?: string;
}

export type RedisAddress = {
  /** The hosts and ports, which is all of the URL that a message may show. */
  readonly label: string;
  readonly isTls: boolean;
} & ({ readonly kind: 'server'; readonly host: string } | { readonly kind: 'sentinel'; readonly options: Sentinels });

const SENTINEL_PORT = 26379;
/** `URL` takes only one host, so the list is cut out first. */
const SENTINEL_URL = /^rediss?\+sentinel:\/\/([^/?#]*@)?([^/?#]+)(\/.*)$/;
const SENTINEL_KEYS = ['sentinel_username', 'sentinel_password'];

const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|]$/g, '');

/** An "@" after the host means that a password has a bare "/", "?" or "#", and that its start was taken for the host. */
const hasSplitPassword = ({ pathname, hash, searchParams }: URL): boolean =>
  [pathname, hash, ...searchParams.keys()].some((part) => part.includes('@'));

const credentialsOf = ({ username, password }: URL): { username: string; password: string } => ({
  username: decodeURIComponent(username),
  password: decodeURIComponent(password),
});

function readServer(url: URL, isTls: boolean): RedisAddress | undefined {
  credentialsOf(url);
  return hasSplitPassword(url) ? undefined : { kind: 'server', label: url.host, isTls, host: hostOf(url) };
}

function readSentinels(written: string, isTls: boolean): RedisAddress | undefined {
  const [, user = '', label = '', rest = ''] = SENTINEL_URL.exec(written) ?? [];
  const url = new URL(`redis://${user}sentinels${rest}`);
  const [, name, db = 0] = /^\/([^/]+)(?:\/(\d+)?)?$/.exec(url.pathname) ?? [];
  const sentinels = label
    .split(',')
    .map((one) => new URL(`redis://${one}`))
    .map((one) => ({ host: hostOf(one), port: Number(one.port || SENTINEL_PORT) }));
  const hasOtherKey = [...url.searchParams.keys()].some((key) => !SENTINEL_KEYS.includes(key));
  if (!name || url.hash || hasOtherKey || hasSplitPassword(url) || sentinels.some(({ host }) => !host))
    return undefined;
  const [sentinelUsername, sentinelPassword] = SENTINEL_KEYS.map((key) => url.searchParams.get(key) ?? undefined);
  const primary = { name: decodeURIComponent(name), db: Number(db), ...credentialsOf(url) };
  return { kind: 'sentinel', label, isTls, options: { sentinels, ...primary, sentinelUsername, sentinelPassword } };
}

/** Undefined for a URL that is not well formed. It never throws, since the error would hold the password. */
export function readRedisUrl(written: string): RedisAddress | undefined {
  const isTls = written.startsWith('rediss');
  try {
    return /^rediss?:\/\//.test(written) ? readServer(new URL(written), isTls) : readSentinels(written, isTls);
  } catch {
    return undefined;
  }
}
