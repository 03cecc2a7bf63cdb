import fs from 'node:fs';

/** An agent's descendants inherit this, as `WORKER.GROUP.` with those process ids, so that even an orphan can be found. */
export const LINEAGE = 'STEPWELL_LINEAGE';

/** Says whether the group still has a process. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    // The group is gone, or all that is left of it belongs to another user.
    return false;
  }
}

/** The sessions' own groups, and on Linux those that commands started in them, as `timeout` does. */
export function groupsOfSessions(sessions: readonly number[]): number[] {
  const members = listProcesses().filter(({ session }) => sessions.includes(session));
  return [...new Set([...sessions, ...members.map(({ group }) => group)])];
}

/** A session, and on Linux those of its processes' descendants. */
export function sessionsUnder(first: number): number[] {
  const processes = listProcesses();
  const sessionOf = new Map(processes.map(({ pid, session }) => [pid, session]));
  const heirs = processes.filter(({ pid }) => readOf(pid, 'environ')?.includes(`${LINEAGE}=${process.pid}.${first}.`));
  const found = new Set([first, ...heirs.map(({ session }) => session)]);
  for (const one of found)
    for (const { parent, session } of processes) if (sessionOf.get(parent) === one) found.add(session);
  return [...found];
}

function listProcesses(): { pid: number; parent: number; group: number; session: number }[] {
  const pids = process.platform === 'linux' ? fs.readdirSync('/proc').filter((name) => /^\d/.test(name)) : [];
  return pids.flatMap((pid) => {
    const stat = readOf(Number(pid), 'stat');
    if (!stat) return [];
    const [, parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session) };
  });
}

/** Gives nothing where the process has ended meanwhile, or is another user's. */
function readOf(pid: number, file: 'stat' | 'environ'): string | undefined {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return undefined;
  }
}
