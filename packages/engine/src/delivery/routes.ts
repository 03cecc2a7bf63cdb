import type { Place } from '@stepwell/machine';

/** Which workers may take a task. Each route is a queue of its own. */
export interface Route {
  readonly label?: string;
  readonly host?: string;
  readonly build?: string;
}

/** No label, host's id or build has an `@` or a `~`. The queue that all workers take from is the empty name. */
export function queueOf({ label = '', host, build }: Route): string {
  const anyBuild = host === undefined ? label : `${label}@${host}`;
  return build === undefined ? anyBuild : `${anyBuild}~${build}`;
}

export function routeOf(queue: string): Route {
  const [anyBuild = '', build] = queue.split('~');
  const [label, host] = anyBuild.split('@');
  return { label: label || undefined, host, build };
}

export function queuesOf({ host, labels }: Place, ownBuild?: string): string[] {
  return [...new Set([undefined, ownBuild])].flatMap((build) =>
    [undefined, ...labels].flatMap((label) => [queueOf({ label, build }), queueOf({ label, host, build })]),
  );
}

/** The build of the worker that takes from these queues. */
export function buildOf(queues: readonly string[]): string | undefined {
  return queues.map((queue) => routeOf(queue).build).find(Boolean);
}

/** The queue that only this worker takes from. No route's name has two `@`. */
export const ownQueueOf = (worker: string): string => `@@${worker}`;
export const isOwnQueue = (name: string): boolean => name.includes('@@');
