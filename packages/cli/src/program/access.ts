import { Option } from 'commander';
import type { Group } from './declaration.ts';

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
          examples: [['token create ci --role run', 'Make a token that can start runs']],
          options: [new Option('--role <role>', 'read, run or admin (default: read)')],
          act: async (settings, command) =>
            (await tokens()).createToken(settings, command.processedArgs[0], command.opts()),
        },
        {
          usage: 'list',
          description: 'list the tokens',
          examples: [['token list', 'See their names and roles']],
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
  ],
};
