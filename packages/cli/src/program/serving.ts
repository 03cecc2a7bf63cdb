import { Argument, Option } from 'commander';
import type { Group } from './declaration.ts';
import { json, repeatable } from './shared-options.ts';

/** As the command got it, before the engine's own variables are taken out. */
const GIVEN_ENV = { ...process.env };

const signIns = () => import('../commands/sign-ins.ts');

export const SERVING: Group = {
  title: 'Serve',
  commands: [
    {
      usage: 'serve',
      description: 'do the work of all runs, and serve the console and the HTTP API',
      examples: [
        ['serve', 'Do everything in one process, and print a link to the console'],
        ['serve worker --concurrency 50 --label gpu', 'Add a worker to the fleet of STEPWELL_DATABASE_URL'],
      ],
      argument: new Argument('[service]', 'one service (default: all)').choices(['ledger', 'worker', 'scheduler']),
      options: [
        new Option(
          '--port <port>',
          'of the HTTP API (default: 7420); a worker or scheduler answers health checks there',
        ),
        new Option('--host <host>', 'the address to listen on (default: 127.0.0.1)'),
        new Option('--concurrency <count>', 'steps that a worker runs at once (default: 250)'),
        repeatable('--label <label>', 'also take steps that have this "runs-on"'),
        new Option('--build <name>', 'the name of this version of the files and the code, for "pinBuild"'),
      ],
      act: async (settings, { processedArgs: [service] }) =>
        (await import('../commands/serve.ts')).serve({ ...settings, url: undefined }, service),
    },
    {
      usage: 'builds [name]',
      description: 'list the builds, or say whether an old one still has runs',
      examples: [['builds v41', 'Exit with 0 once the workers of v41 can be stopped, and with 4 until then']],
      options: [json('an array of builds')],
      act: async (settings, command) =>
        (await import('../commands/builds.ts')).builds(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'versions',
      description: 'list the versions of workflows that have unfinished runs',
      examples: [['versions --workflow order', 'See how many runs still have an old file']],
      options: [new Option('--workflow <name>', 'only those of this workflow'), json('an array of versions')],
      act: async (settings, command) => (await import('../commands/versions.ts')).versions(settings, command.opts()),
    },
    {
      usage: 'sign-ins',
      description: 'list who is signed in to the console',
      examples: [['sign-ins', 'See each sign-in, with its id and its end']],
      act: async (settings) => (await signIns()).listSignIns(settings),
      subcommands: [
        {
          usage: 'revoke [id]',
          description: "end one sign-in, or all of a person's",
          examples: [['sign-ins revoke --person alice@example.com', 'Sign this person out of every browser']],
          options: [new Option('--person <name>', 'end every sign-in of this person')],
          act: async (settings, command) =>
            (await signIns()).revokeSignIns(settings, command.processedArgs[0], command.opts().person),
        },
      ],
    },
    {
      usage: 'mcp',
      description: 'serve the built-in tools and those of tools.json over MCP, on stdio',
      examples: [['mcp --workspace ~/shop', 'The command to give an MCP client']],
      act: async (settings) => (await import('../commands/mcp.ts')).mcp(settings, GIVEN_ENV),
    },
  ],
};
