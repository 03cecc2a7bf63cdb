import { setTimeout as sleep } from 'node:timers/promises';
import { newToken } from '@stepwell/app';
import { type Engine, type Log, type Service, takeOver } from '@stepwell/engine';
import { type Beside, type Listening, listen } from '@stepwell/ledger-service';
import { startScheduler } from '@stepwell/scheduler';
import type { Role } from '@stepwell/store';
import { openJsonLog, startTelemetry } from '@stepwell/telemetry';
import { startWorker } from '@stepwell/worker';
import { DEFAULT_PORT, type Settings, Workspace } from '@stepwell/workspace';
import { DataFolder } from '../connection/data-folder.ts';
import { askHolder, type Opened, openFleet, tryHold } from '../connection/open.ts';
import { UsageError, withNext } from '../errors.ts';
import { EXIT, exit } from '../exit.ts';
import { hostActions } from '../host-actions.ts';
import { again } from '../output/command-line.ts';
import { say } from '../output/terminal.ts';

const STAND_BY_MS = 200;
const SERVICES = { scheduler: startScheduler, worker: startWorker };

const textLog: Log = (level, message) => say(`${new Date().toISOString()} ${level.padEnd(5)} ${message}`);

export async function serve(settings: Settings, role: Role | 'ledger' | undefined): Promise<number> {
  const { databaseUrl } = settings;
  const json = settings.logFormat === 'json' ? await openJsonLog(say) : undefined;
  const log = json?.log ?? textLog;
  const opened = databaseUrl ? await openFleet(settings, databaseUrl, log) : await holdWhenFree(settings, log);
  const stopAsked = nextStopSignal();
  if (json) opened.engine.observers.push(json.observer);
  const telemetry = await startTelemetry(opened.engine, !databaseUrl || role !== 'worker');
  if (!databaseUrl) await takeOver(opened.engine);

  // Only one process can have an embedded database open, so that one does all the work.
  const roles = (['scheduler', 'worker'] as const).filter((name) => !databaseUrl || (role ?? name) === name);
  const isLedger = role === undefined || role === 'ledger';
  const workspace = new Workspace(settings);
  hostActions(workspace);
  const services: Service[] = [];
  let listening: Listening | undefined;
  try {
    const refusal = await opened.engine.broker.whyUnfit();
    if (refusal) throw new UsageError(refusal);
    for (const name of roles) services.push(await SERVICES[name](opened.engine, workspace));
    // Last, so that the workflows are published by the time that it answers.
    if (isLedger || settings.port !== undefined)
      listening = await startListening(opened.engine, workspace, isLedger, { services, scrape: telemetry.scrape });
    const where = databaseUrl
      ? `Postgres${settings.redisUrl ? ' and Redis' : ''}`
      : `the embedded database in ${settings.dataDir}`;
    log(
      'info',
      `Ready as ${new Intl.ListFormat('en-GB').format(isLedger ? ['ledger', ...roles] : roles)}, on ${where}.`,
    );

    await Promise.race([stopAsked, opened.engine.database.superseded.then((error) => Promise.reject(error))]);
    log('info', 'Stopping once the running steps have finished. A second signal stops at once.');
    void nextStopSignal().then(() => exit(EXIT.interrupted));
  } finally {
    // The API closes first. A port that serves only health stays open, to say that the worker is draining.
    if (isLedger) await listening?.stop();
    for (const service of [...services].reverse()) await service.stop();
    if (!isLedger) await listening?.stop();
    await telemetry.stop();
    await opened.close();
  }
  return EXIT.completed;
}

async function startListening(
  engine: Engine,
  workspace: Workspace,
  isLedger: boolean,
  beside: Beside,
): Promise<Listening> {
  const { log } = engine;
  const { host, port = DEFAULT_PORT, token: given } = workspace.settings;
  const token = isLedger ? (given ?? newToken()) : undefined;
  const listening = await listen(engine, workspace, port, beside, token).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw error;
    const isInUse = error.code === 'EADDRINUSE';
    const reason = `Cannot listen on ${host}, port ${port}: ${isInUse ? 'it is in use' : error.code}.`;
    const fault = new UsageError(`${reason} --host and --port choose another.`);
    const elsewhere = again({ without: ['port'], adding: ['--port', String(port + 1)] });
    throw isInUse ? withNext(fault, 'To try the next port', elsewhere) : fault;
  });
  log('info', `Listening on ${listening.url}`);
  const { company } = workspace.settings.signIn;
  if (token && company)
    log(
      'info',
      `People sign in through ${company.issuer}, which must allow the redirect URI ${engine.publicUrl}/sign-in/callback`,
    );
  if (token && !given)
    log(
      'info',
      `STEPWELL_TOKEN is not set, so this token is an admin's until the service stops. Sign in: ${listening.url}/sign-in?token=${token}`,
    );
  return listening;
}

function nextStopSignal(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

async function holdWhenFree(settings: Settings, log: Log): Promise<Opened> {
  const folder = new DataFolder(settings.dataDir);
  for (let told: number | undefined; ; await sleep(STAND_BY_MS)) {
    const opened = await tryHold(folder, settings, { kind: 'serve' }, log);
    if (opened) return opened;
    const holder = await askHolder(folder);
    if (!holder || holder.kind === 'visit' || holder.pid === told) continue;
    told = holder.pid;
    log(
      'info',
      `"stepwell ${holder.kind}" (process ${holder.pid}) has this data folder; standing by to take over from it.`,
    );
  }
}
