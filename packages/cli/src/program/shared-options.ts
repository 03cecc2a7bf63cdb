import { Option } from 'commander';

export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description}; repeat it for more`).argParser<string[]>((value, earlier = []) => [
    ...earlier,
    value,
  ]);
}

export const json = (printed: string): Option => new Option('--json', `print ${printed}`);

export const DETACH = new Option('--detach', "print the run's id and return");
export const LIMIT = new Option('--limit <count>', 'at most this many (default: 50, or all with --json)');
export const ITEM = repeatable('--item <name>', 'this item, by its path or its id as "items" lists them');
export const FAN_OUT = new Option('--fan-out <step>', 'only the items of this "parallel" step');
