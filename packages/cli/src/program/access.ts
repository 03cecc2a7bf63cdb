import { Option } from 'commander';
import type { Group } from './declaration.ts';
import { json, LIMIT, repeatable, SINCE, UNTIL } from './shared-options.ts';

const tokens = () => import('../commands/token.ts');

export const ACCESS: Group = {
  title: 'Say who may do what',
  commands: [
    {
      usage: 'token',
      description: 'manage the tokens of the HTTP API',
      examples: [['token create dashboard', 'Make a token that can only read']],
      subcommands: [
        {
          usage: 'create <name>',
          description: 'print a new token',
          examples: [
            ['token create ci --role run', 'Make a token that can start runs'],
            [
              "token create billing --role run --workflows 'billing-*' --expires 90d",
              "Make one for a team's workflows",
            ],
          ],
          options: [
            new Option('--role <role>', 'read, run or admin (default: read)'),
            repeatable('--workflows <globs>', 'limit it to the workflows that match one of these, with commas between'),
            new Option('--expires <when>', 'a duration such as 90d, a time, or its last date'),
          ],
          act: async (settings, command) =>
            (await tokens()).createToken(settings, command.processedArgs[0], command.opts()),
        },
        {
          usage: 'list',
          description: 'list the tokens',
          examples: [['token list', 'See their names, roles and limits']],
          act: async (settings) => (await tokens()).listTokens(settings),
        },
        {
          usage: 'revoke <name>',
          description: 'revoke a token',
          examples: [['token revoke ci', 'Stop admitting the token "ci"']],
          act: async (settings, { processedArgs: [name] }) => (await tokens()).revokeToken(settings, name),
        },
      ],
    },
    {
      usage: 'audit',
      description: 'list who started, cancelled, replayed, approved, paused or changed a token',
      examples: [['audit --action cancel --since 1d', 'See who has cancelled runs in the last day']],
      options: [
        new Option('--actor <name>', 'only what this token or person did'),
        new Option('--action <action>', 'only this action, such as start, cancel, replay, approve or pause'),
        new Option('--workflow <name>', 'only what was done to this workflow or its runs'),
        new Option('--subject <id>', 'only what was done to this run, token or bulk action'),
        SINCE,
        UNTIL,
        LIMIT,
        json('an array of entries'),
      ],
      act: async (settings, command) => (await import('../commands/audit.ts')).audit(settings, command.opts()),
    },
  ],
};
