import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { DEFAULT_LIMITS, parseJson } from '@stepwell/expressions';
import { describe, expect, test, vi } from 'vitest';
import yazl from 'yazl';
import { toXlsx } from '../src/rows/write/xlsx.ts';
import { tables } from './tables.js';

const { call, read, readJson, refusal, written } = tables();
const fixture = (name) => fs.readFileSync(new URL(`fixtures/${name}`, import.meta.url));

/** A workbook of one sheet, as a program that is not Excel might write it. */
function workbook(rows, properties = '') {
  const relation = (kind, target) =>
    `<Relationships><Relationship Id="a" Type="x/${kind}" Target="${target}"/></Relationships>`;
  const parts = {
    '_rels/.rels': relation('officeDocument', '/book.xml'),
    '_rels/book.xml.rels': relation('worksheet', 'sheet.xml').replace(
      '</',
      '<Relationship Type="x/styles" Target="styles.xml"/></',
    ),
    'book.xml': `<x:workbook>${properties}<x:sheet name="One" rel:id="a"/></x:workbook>`,
    'styles.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='0#" "##'/></numFmts>
      <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
    'sheet.xml': `<x:worksheet><x:row><x:c t="str"><x:v>a</x:v></x:c></x:row>${rows}</x:worksheet>`,
  };
  const zip = new yazl.ZipFile();
  for (const [name, xml] of Object.entries(parts))
    zip.addBuffer(Buffer.from(xml), name, { compress: xml.length > 9999 });
  zip.end();
  return buffer(zip.outputStream);
}

describe('reading xlsx', () => {
  const TYPES = fixture('types.xlsx');

  test('cells keep what they mean', async () => {
    expect(await read('a.xlsx.gz', gzipSync(TYPES), { sheet: 'Types' })).toEqual([
      {
        ...{ zip: '01067', day: '2026-01-02', at: '2026-01-02T09:05:07', time: '09:05:00', hours: '36:00:00' },
        ...{ ok: false, rich: 'a bold word', sum: 3, error: '#DIV/0!', share: 0.07, text: 'a\v_x000B_', none: null },
      },
    ]);
    const cells = [
      '<c><v>12345678901234567891</v></c>',
      '<c><v>0.10000000000000001</v></c>',
      '<c s="1"><v>1</v></c>',
      '<c s="2"><v>612</v></c>',
      '<c t="inlineStr"><is><t>東京</t><rPh><t>トウキョウ</t></rPh></is></c>',
    ];
    const content = await workbook(cells.map((cell) => `<row>${cell}</row>`).join(''), '<workbookPr date1904="1"/>');
    expect(await readJson('a.xlsx', content)).toEqual([
      '{"a":12345678901234567891}',
      '{"a":0.1}',
      '{"a":"1904-01-02"}',
      '{"a":"06 12"}',
      '{"a":"東京"}',
    ]);
  });

  test("a formula's 0 counts only if it has been computed", async () => {
    const row = '<row><c><f>B2*3</f><v>0</v></c></row>';
    expect(await read('a.xlsx', await workbook(row))).toEqual([{ a: 0 }]);
    expect(await refusal('a.xlsx', await workbook(row, '<calcPr fullCalcOnLoad="1"/>'))).toMatch(/never been computed/);
  });

  test('what is unclear is asked for', async () => {
    expect(await refusal('a.xlsx', TYPES)).toMatch(/"sheet" can be "Types", "Merged" or "Uncomputed"/);
    expect(await refusal('a.xlsx', TYPES, { sheet: 'Uncomputed' })).toMatch(/row 2, column 1 has never been computed/);
    expect(await refusal('a.xlsx', TYPES, { sheet: 'Types', columns: { error: 'number' } })).toMatch(/row 4 has "#DIV/);
    expect(await refusal('a.xlsx', TYPES, { sheet: 'Merged' })).toMatch(/A2:A3 are merged; set "merged"/);
    const regions = async (merged) =>
      (await read('a.xlsx', TYPES, { sheet: 'Merged', merged })).map(({ region }) => region);
    expect([await regions('each'), await regions('first')]).toEqual([
      ['North', 'North'],
      ['North', null],
    ]);
  });

  test('a cut, changed or inflated workbook is refused', async () => {
    expect(await refusal('a.xlsx', TYPES.subarray(0, -30))).toMatch(/damaged, cut short/);
    const changed = await workbook('<row><c><v>1234</v></c></row>');
    changed.write('9', changed.indexOf('<v>1234') + 3);
    expect(await refusal('a.xlsx', changed)).toMatch(/checksum/);
    const limits = { ...DEFAULT_LIMITS, valueBytes: 1024 };
    expect(await refusal('a.xlsx', await workbook('<a/>'.repeat(250_000)), {}, { limits })).toMatch(/zip bomb/);
  });
});

describe('writing xlsx', () => {
  test('rows read back as they were, but for numbers that a spreadsheet would round', async () => {
    const json =
      '{"2":"=1+1","1":" <a\\r\\n\\u0000_x000D_😀 ","ok":true,"n":-0.30000000000000004,"id":999999999999999,"empty":""';
    const rows = parseJson(`[${json},"long":1234567890123456,"list":[1]},null]`);
    const content = await written({ rows, format: 'xlsx', sheet: 'A & B' });
    expect(await readJson('a.xlsx', content, { sheet: 'A & B' })).toEqual([
      `${json},"long":"1234567890123456","list":"[1]"}`,
    ]);
  });

  test('the bytes do not depend on the time', async () => {
    const args = { rows: [{ a: 1 }], format: 'xlsx' };
    const first = await written(args);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 1e10 });
    expect(await written(args).finally(vi.useRealTimers)).toEqual(first);
  });

  test('a workbook that holds a secret is not stored', async () => {
    const secret = 'hunter2-hunter2';
    const write = (args) =>
      call('rows.write', { rows: [{ a: 1, b: secret }], format: 'xlsx', ...args }, {}, { secret });
    expect((await write({})).error).toMatchObject({
      code: 'secret_in_file',
      message: expect.stringMatching(/^row 1 /),
    });
    expect((await write({ columns: ['a'] })).result).toMatchObject({ rowCount: 1 });
  });

  test('what a sheet cannot hold is refused', async () => {
    const { error } = await call('rows.write', { rows: [{ a: 1 }, { a: 'x'.repeat(32_768) }], to: 'long.xlsx' });
    expect(error).toMatchObject({ isPermanent: true, message: expect.stringMatching(/^row 2 has 32,768 characters/) });
    await expect(toXlsx({ rowCount: 1_048_576 }).next()).rejects.toThrow(/a sheet holds 1,048,575/);
  });
});

describe('Parquet', () => {
  test('values keep their digits and their order', async () => {
    const [full, empty] = await readJson('a.parquet', fixture('types.parquet'), { columns: { bytes: 'string' } });
    expect(full).toBe(
      '{"2":9007199254740993,"1":18446744073709551615,"__proto__":"東","price":-12345678901234567890.0123456789,"small":0.05,' +
        '"float":0.1,"nan":"NaN","ok":true,"day":"1969-12-31","time":"09:05:00.00025","utc":"2026-01-01T00:00:00.123456789Z",' +
        '"local":"1969-12-31T23:59:59.999999","list":[[1,null],[]],"map":{"2":1.5,"1":null},"struct":{"2":"b","1":"2026-01-02"},"bytes":"abc"}',
    );
    expect([...parseJson(empty).values()]).toEqual(new Array(16).fill(null));
    expect((await read('a.parquet', fixture('types.parquet')))[0].bytes).toMatchObject({ name: 'bytes', size: 3 });
  });

  test('no row is lost between pages, windows and row groups', async () => {
    const wanted = Array.from({ length: 66_000 }, (_, n) => `{"n":${n % 7 ? n % 10 : null}}`);
    expect((await readJson('a.parquet', fixture('long.parquet'))).join()).toBe(wanted.join());
    expect(await refusal('a.parquet', fixture('long.parquet').subarray(0, -9))).toMatch(/damaged, cut short/);
  });
});
