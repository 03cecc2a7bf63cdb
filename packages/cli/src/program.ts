import type { SettingFlags, Settings } from '@stepwell/workspace';
import { Argument, Command, Option } from 'commander';
import { version } from '../../../package.json';

/** Steps, and the programs that they start, never see these. */
const ENGINE_VARIABLES = Object.keys(process.env).filter((name) =>
  /^STEPWELL_(URL|DATABASE_URL|REDIS_URL|TOKEN|SMTP_URL|AGENT_API_KEY|CHANNELS_.+)$/.test(name),
);

async function settingsOf(command: Command): Promise<Settings> {
  const { loadSettings } = await import('@stepwell/workspace');
  const { label, ...flags } = command.optsWithGlobals<SettingFlags & { label?: string[] }>();
  const settings = loadSettings({ ...flags, labels: label?.join(',') }, process.env);
  for (const name of ENGINE_VARIABLES) delete process.env[name];
  return settings;
}

const LABEL_HELP = 'take steps that have this "runs-on", where this command does the work itself';
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** The command line. Each command's code is loaded when it is chosen, and gives its exit code to `done`. */
export function createProgram(done: (code: number) => void): Command {
  const program = new Command('stepwell')
    .description('Runs YAML workflows durably.')
    .version(version)
    .option('--workspace <folder>', 'where stepwell.yaml, workflows/ and actions/ are (default: the current folder)')
    .option('--data-dir <folder>', 'the embedded database (default: .stepwell in the workspace)')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  const add = (
    usage: string,
    description: string,
    act: (settings: Settings, command: Command) => Promise<number>,
    parent = program,
  ): Command => {
    const command = parent.command(usage).description(description);
    return command.action(async () => done(await act(await settingsOf(command), command)));
  };
  const first = (command: Command): string => command.processedArgs[0];

  add('init [name]', 'make a workflow folder, or without a name a first workspace', async (settings, command) =>
    (await import('./commands/init.ts')).init(settings, command.processedArgs[0], command.opts()),
  ).option('--template <name>', 'blank, scraper, monitor or processor (default: blank)');

  add('run <file|name>', 'start a run and follow it', async (settings, command) =>
    (await import('./commands/run.ts')).run(settings, first(command), command.opts()),
  )
    .option('--input <name=value>', 'one input, read as its declared type; repeat it for more', collect)
    .option('--inputs <json|@file>', 'inputs as one JSON object')
    .option('--id <id>', "the run's id; if that run exists, follow it instead")
    .option('--ref <ref>', 'a branch, tag or version, which job files get as $REF')
    .option('--debug', 'sets $DEBUG to 1 in job files')
    .option('--force <reason>', "pass over the workflow's cooldown and bucket; the reason is recorded")
    .option('--label <label>', LABEL_HELP, collect)
    .option('--detach', "print the run's id and return")
    .option('--concurrency <count>', 'steps at once, where this command does the work itself (default: 250)')
    .option('--json', 'print the run, not only its output');

  add('script <file>', 'run a JavaScript or Lua script, and print its result', async (settings, command) =>
    (await import('./commands/script.ts')).script(settings, first(command), command.opts()),
  )
    .option('--input <name=value>', 'one input, as text; repeat it for more', collect)
    .option('--inputs <json|@file>', 'inputs as one JSON object')
    .option('--detach', "print the run's id and return")
    .option('--json', "print the run, not only the script's result");

  add('resume <run>', 'continue or follow an unfinished run', async (settings, command) =>
    (await import('./commands/run.ts')).resume(settings, first(command), command.opts()),
  )
    .option('--label <label>', LABEL_HELP, collect)
    .option('--json', 'print the run, not only its output');

  add('replay [runs...]', 'run again only what failed, and follow it', async (settings, command) =>
    (await import('./commands/replay.ts')).replay(settings, command.args, command.opts()),
  )
    .option('--item <key>', 'only this item; repeat it for more', collect)
    .option('--stage <stage>', 'only the items that failed at this stage')
    .option('--with <file>', 'go on with this corrected workflow file')
    .option('--rewind <step>', 'restart failed items from this earlier step')
    .option('--in-place', 'replay although an "except" or "finally" with effects has run')
    .addOption(
      new Option('--from <step>', 'start a linked new run at this step').conflicts([
        'item',
        'stage',
        'rewind',
        'inPlace',
      ]),
    )
    .option('--workflow <name>', 'replay every failed run of this workflow')
    .option('--label <label>', LABEL_HELP, collect)
    .option('--detach', "print the run's id and return")
    .option('--json', 'print the run, not only its output');

  add('validate [paths...]', 'check files or folders (default: the whole workspace)', async (settings, command) =>
    (await import('./commands/validate.ts')).validate(settings, command.args),
  );

  add('switch [name]', 'make a workflow folder the active one, or list the folders', async (settings, command) =>
    (await import('./commands/switch.ts')).switchWorkflow(settings, command.processedArgs[0], command.opts()),
  )
    .option('--none', 'leave only the root active')
    .option('--json', 'print the answer as JSON');

  add('runs', 'list runs, newest first', async (settings, command) =>
    (await import('./commands/inspect.ts')).runs(settings, command.opts()),
  )
    .option('--workflow <name>', 'only runs of this workflow')
    .option('--status <status>', 'only runs with this status')
    .option('--limit <count>', 'at most this many (default: 50, or all with --json)')
    .option('--json', 'print an array of runs');

  add('show <run>', "show a run and its steps' timeline", async (settings, command) =>
    (await import('./commands/inspect.ts')).show(settings, first(command), command.opts()),
  ).option('--json', 'print the run as JSON');

  add('logs <run>', "print a run's log", async (settings, command) =>
    (await import('./commands/inspect.ts')).logs(settings, first(command), command.opts()),
  ).option('-f, --follow', 'keep printing until the run ends');

  add('items <run>', "list a run's items, with the totals of each stage and cause", async (settings, command) =>
    (await import('./commands/items.ts')).items(settings, first(command), command.opts()),
  )
    .option('--state <state>', 'only items in this state')
    .option('--stage <stage>', 'only items at this stage')
    .option('--limit <count>', 'at most this many (default: 50, or all with --json)')
    .option('--json', 'print an array of items');

  add('why <run>', 'say why a run has not ended', async (settings, command) =>
    (await import('./commands/inspect.ts')).why(settings, first(command), command.opts()),
  ).option('--json', 'print the answer and its reasons as JSON');

  add('entities [kref]', 'list entities, newest first, or show one with its revisions', async (settings, command) =>
    (await import('./commands/entities.ts')).entities(settings, command.processedArgs[0], command.opts()),
  )
    .option('--kind <kind>', 'only entities of this kind')
    .option('--space <space>', 'only entities in this space or below it')
    .option('--limit <count>', 'at most this many (default: 50, or all with --json)')
    .option('--content', "print the entity's artifact")
    .option('--json', 'print an array of entities, or the one');

  add('cancel <run>', 'cancel a run and its child runs', async (settings, command) =>
    (await import('./commands/cancel.ts')).cancel(settings, first(command)),
  );

  for (const verb of ['approve', 'reject']) {
    add(`${verb} <run>`, `${verb} what a waiting step asks`, async (settings, command) =>
      (await import('./commands/decide.ts')).answer(settings, first(command), verb === 'approve', command.opts()),
    )
      .option('--feedback <text>', 'a note that the workflow can read, or the answer to its question')
      .option('--step <step>', 'which step, where several wait')
      .option('--item <key>', 'which item, where several wait')
      .option('--all', 'every one that waits');
  }

  add('signal <run> <name> [json]', 'send a signal; it is kept until the run waits for it', async (settings, command) =>
    (await import('./commands/decide.ts')).signal(
      settings,
      first(command),
      command.processedArgs[1],
      command.processedArgs[2],
    ),
  );

  const queues = (): Promise<typeof import('./commands/queues.ts')> => import('./commands/queues.ts');
  const queue = add(
    'queues [name]',
    'list the queues, or show one with its pools and dead letters',
    async (settings, command) => (await queues()).queues(settings, command.processedArgs[0], command.opts()),
  ).option('--json', 'print an array of queues, or the one');
  for (const verb of ['pause', 'resume'] as const) {
    add(
      `${verb} [name]`,
      `${verb} a queue's pool, or all`,
      async (settings, command) => (await queues()).steer(settings, verb, command.processedArgs[0]),
      queue,
    );
  }
  add(
    'retry <name> [dead-letter]',
    "make a dead letter pending again, or all of a queue's",
    async (settings, command) => (await queues()).retry(settings, first(command), command.processedArgs[1]),
    queue,
  );

  const operations = (): Promise<typeof import('./commands/operations.ts')> => import('./commands/operations.ts');
  const operation = add('operations [id]', 'list the operations, or show how one stands', async (settings, command) =>
    (await operations()).operations(settings, command.processedArgs[0], command.opts()),
  )
    .option('--run <id>', 'count only this run')
    .option('--json', 'print an array of operations, the one, or the run that was started');
  add(
    'start <id>',
    "run an operation's entry script and follow it",
    async (settings, command) =>
      (await operations()).startOperation(settings, first(command), command.optsWithGlobals()),
    operation,
  ).option('--detach', "print the run's id and return");

  const data = (): Promise<typeof import('./commands/data.ts')> => import('./commands/data.ts');
  add('prune', 'count what ended long ago, and with --yes delete it', async (settings, command) =>
    (await data()).prune(settings, command.opts()),
  )
    .requiredOption('--older-than <duration>', 'how long ago it must have ended, such as 30d')
    .option('--workflow <name>', 'only runs of this workflow, with their children')
    .option('--yes', 'delete it')
    .option('--json', 'print the counts as JSON');
  add('export <file>', 'write the whole database to a new file', async (settings, command) =>
    (await data()).exportData(settings, first(command)),
  );
  add('import <file>', 'fill an empty database from an export', async (settings, command) =>
    (await data()).importData(settings, first(command)),
  );

  const token = program.command('token').description('manage the tokens of the HTTP API');
  const tokens = (): Promise<typeof import('./commands/token.ts')> => import('./commands/token.ts');
  add(
    'create <name>',
    'print a new token',
    async (settings, command) => (await tokens()).createToken(settings, first(command), command.opts()),
    token,
  ).option('--role <role>', 'read, run or admin (default: read)');
  add('list', 'list the tokens', async (settings) => (await tokens()).listTokens(settings), token);
  add(
    'revoke <name>',
    'revoke a token',
    async (settings, command) => (await tokens()).revokeToken(settings, first(command)),
    token,
  );

  add('serve', 'do the work of all runs and serve the HTTP API, until stopped', async (settings, command) =>
    (await import('./commands/serve.ts')).serve({ ...settings, url: undefined }, command.processedArgs[0]),
  )
    .addArgument(new Argument('[service]', 'one service (default: all)').choices(['ledger', 'worker', 'scheduler']))
    .option('--port <port>', 'of the HTTP API (default: 7420); a worker or scheduler answers health checks there')
    .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
    .option('--concurrency <count>', 'steps that a worker runs at once (default: 250)')
    .option('--label <label>', 'also take steps that have this "runs-on"; repeat it for more', collect);

  const env = { ...process.env };
  add('mcp', 'serve the tools of tools.json and the built-in ones over MCP, on stdio', async (settings) =>
    (await import('./commands/mcp.ts')).mcp(settings, env),
  );

  return program;
}
