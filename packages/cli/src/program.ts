import type { SettingFlags, Settings } from '@stepwell/workspace';
import { Argument, Command } from 'commander';
import { version } from '../../../package.json';
import { UsageError } from './errors.ts';

/** Steps, and the programs that they start, never see these. */
const ENGINE_VARIABLES = ['STEPWELL_DATABASE_URL', 'STEPWELL_REDIS_URL', 'STEPWELL_TOKEN'];

async function settingsOf(command: Command): Promise<Settings> {
  if (process.env.STEPWELL_URL) {
    throw new UsageError(
      'STEPWELL_URL is set, but this Stepwell has no HTTP service: unset it, or use STEPWELL_DATABASE_URL.',
    );
  }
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
  ): Command => {
    const command = program.command(usage).description(description);
    return command.action(async () => done(await act(await settingsOf(command), command)));
  };
  const first = (command: Command): string => command.processedArgs[0];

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
    .option('--concurrency <count>', 'steps at once, where this command does the work itself (default: 100)')
    .option('--json', 'print the run, not only its output');

  add('resume <run>', 'continue or follow an unfinished run', async (settings, command) =>
    (await import('./commands/run.ts')).resume(settings, first(command), command.opts()),
  )
    .option('--label <label>', LABEL_HELP, collect)
    .option('--json', 'print the run, not only its output');

  add('validate [paths...]', "check files or folders (default: the workspace's workflows)", async (settings, command) =>
    (await import('./commands/validate.ts')).validate(settings, command.args),
  );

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

  add('cancel <run>', 'cancel a run and its child runs', async (settings, command) =>
    (await import('./commands/cancel.ts')).cancel(settings, first(command)),
  );

  add('serve', 'do the work of all runs, until stopped', async (settings, command) =>
    (await import('./commands/serve.ts')).serve(settings, command.processedArgs[0]),
  )
    .addArgument(new Argument('[service]', 'one service (default: both)').choices(['worker', 'scheduler']))
    .option('--concurrency <count>', 'steps that a worker runs at once (default: 100)')
    .option('--label <label>', 'also take steps that have this "runs-on"; repeat it for more', collect);

  return program;
}
