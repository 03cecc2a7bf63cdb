import { encode, type Value } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import { permanentError } from '../../errors.ts';
import type { Grid } from './grid.ts';

/** A file is searched for secrets as it is stored, but a workbook's bytes are compressed, and CSV doubles quotation marks. */
export function refusingSecrets(grid: Grid, { secrets }: ActionContext): Grid {
  const holdsOne = secrets.results.scanner();
  if (!holdsOne) return grid;
  const check = (cells: readonly Value[], subject: string): void => {
    const texts = cells.map((cell) => (typeof cell === 'string' ? cell : encode(cell)));
    if (holdsOne(Buffer.from(`${texts.join('\0')}\0`)))
      throw permanentError('secret_in_file', `${subject} holds a secret, so the file is not stored`);
  };
  check(grid.columns, 'the header');
  return {
    ...grid,
    async *rows() {
      for await (const group of grid.rows()) {
        for (const { at, cells } of group) check(cells, `row ${at}`);
        yield group;
      }
    },
  };
}
