import { Readable } from 'node:stream';
import { formatCount } from '@stepwell/expressions';
import yazl from 'yazl';
import type { ActionContext } from '../../action.ts';
import { invalidArguments } from '../../errors.ts';
import { SHEET_ROWS } from '../formats.ts';
import type { Grid } from './grid.ts';
import { escapeXml, MAIN, STYLES, sheetXml } from './xlsx-sheet.ts';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const [PACKAGE, RELATION] = ['package/2006', 'officeDocument/2006/relationships'].map(
  (name) => `http://schemas.openxmlformats.org/${name}`,
);
const SHEET_NAME = /^(?!')[^:\\/?*[\]]{1,31}(?<!')$/;
/** A part of a zip archive that is streamed cannot be larger. */
const PART_BYTES = 2 ** 32 - 2;

function relations(...targets: readonly [kind: string, target: string][]): string {
  const all = targets.map(
    ([kind, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATION}/${kind}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${PACKAGE}/relationships">${all.join('')}</Relationships>`;
}

function fixedParts(sheet: string): Record<string, string> {
  const types = Object.entries({ workbook: 'sheet.main', styles: 'styles', 'worksheets/sheet1': 'worksheet' }).map(
    ([part, type]) =>
      `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`,
  );
  return {
    '[Content_Types].xml': `<Types xmlns="${PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${types.join('')}</Types>`,
    '_rels/.rels': relations(['officeDocument', 'xl/workbook.xml']),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${RELATION}"><bookViews><workbookView/></bookViews><sheets><sheet name="${escapeXml(sheet)}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations(['worksheet', 'worksheets/sheet1.xml'], ['styles', 'styles.xml']),
    'xl/styles.xml': STYLES,
  };
}

async function* sheetBytes(grid: Grid, context: ActionContext): AsyncGenerator<Buffer> {
  let size = DECLARATION.length;
  yield Buffer.from(DECLARATION);
  for await (const xml of sheetXml(grid, context)) {
    const bytes = Buffer.from(xml);
    size += bytes.length;
    if (size > PART_BYTES) throw invalidArguments('the rows come to over 4 GiB in a sheet; write csv or jsonl');
    yield bytes;
  }
}

export async function* toXlsx(grid: Grid, sheet = 'Sheet1', context: ActionContext): AsyncGenerator<Buffer> {
  if (!SHEET_NAME.test(sheet))
    throw invalidArguments(
      '"sheet" must have at most 31 characters, none of : \\ / ? * [ ], and no apostrophe at either end',
    );
  if (grid.rowCount >= SHEET_ROWS) {
    const fault = `there are ${formatCount(grid.rowCount)} rows, and a sheet holds ${formatCount(SHEET_ROWS - 1)} below its header`;
    throw invalidArguments(`${fault}; write csv or jsonl`);
  }
  const zip = new yazl.ZipFile();
  const output = zip.outputStream as Readable;
  // A zip's times are local, so this one gives the same bytes at any time and in any zone.
  const options = { mtime: new Date(2000, 0, 1), forceDosTimestamp: true };
  for (const [name, xml] of Object.entries(fixedParts(sheet)))
    zip.addBuffer(Buffer.from(DECLARATION + xml), name, options);
  // yazl does not pass a stream's failure on.
  const input = Readable.from(sheetBytes(grid, context), { objectMode: false }).on('error', (error) =>
    output.destroy(error),
  );
  zip.addReadStream(input, 'xl/worksheets/sheet1.xml', options);
  zip.end();
  try {
    yield* output;
  } finally {
    input.destroy();
  }
}
